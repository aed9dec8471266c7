"""The scalars in TensorBoard's event files."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from n4m_pure import extras
from n4m_pure.errors import DataError
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.logs import Log, Point, series_log
from n4m_pure.readers.text import read_bytes

_HEAD, _TAIL = struct.Struct("<Q4x"), struct.Struct("<I")  # A record's length, and its checksum.
_MASK = 0xA282EAD8


def _records(file: Path, choices: Choices) -> Iterator[bytes]:
    """TensorBoard's own loader is several times slower, and stops at damage without a word."""
    from google_crc32c import value as crc_of

    data, at = read_bytes(file), 0
    while (start := at + _HEAD.size) <= len(data):
        if (end := start + _HEAD.unpack_from(data, at)[0]) + _TAIL.size > len(data):
            break
        crc = crc_of(record := data[start:end])
        # The format stores it rotated by 15 bits, plus a constant.
        if _TAIL.unpack_from(data, end)[0] != ((crc >> 15 | crc << 17) + _MASK) & 0xFFFFFFFF:
            raise DataError(f"{file} is damaged at byte {at:,}, or no event file of TensorBoard")
        yield record
        at = end + _TAIL.size
    choices.note("Event files that break off, read up to there", [file] * (at < len(data)))


def _scalar(value: Any, is_known: bool) -> float | None:
    """PyTorch writes a simple value, and TensorFlow a tensor, whose kind it may say only once."""
    if value.HasField("simple_value"):
        return float(value.simple_value)
    if not is_known and value.metadata.plugin_data.plugin_name != "scalars":
        return None
    tensor = value.tensor
    if content := tensor.tensor_content:
        return float(struct.unpack("<f" if len(content) == 4 else "<d", content)[0])
    return float((tensor.float_val or tensor.double_val)[0])


def events_log(run: str, files: Sequence[Path], label: str, choices: Choices) -> Log:
    for package in ("tensorboard", "google_crc32c"):
        extras.require(package, extra="tensorboard")
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto.event_pb2 import Event

    points: dict[str, list[Point]] = defaultdict(list)
    start = None
    for file in files:
        try:
            for event in map(Event.FromString, _records(file, choices)):
                start = start or event.wall_time
                for value in event.summary.value[:]:
                    if (score := _scalar(value, (tag := value.tag) in points)) is not None:
                        points[tag].append((event.wall_time, event.step, score))
        except (DecodeError, IndexError, struct.error):
            raise DataError(f"{file} is damaged, or no event file of TensorBoard") from None
    return series_log(run, str(files[0].parent), points, points.__getitem__, start, label)
