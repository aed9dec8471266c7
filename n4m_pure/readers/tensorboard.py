"""The scalars in TensorBoard's event files."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from n4m_pure import extras
from n4m_pure.errors import DataError
from n4m_pure.readers.choices import Choices
from n4m_pure.readers.logs import Log, Point, series_log
from n4m_pure.readers.text import read_bytes

_HEAD, _TAIL = struct.Struct("<Q4x"), 4  # A record's length and two checksums.
_FLOAT32 = struct.Struct("<f")


def _records(file: Path, choices: Choices) -> Iterator[bytes]:
    """TensorBoard's own loader is several times slower, and stops at damage without a word."""
    data, at = read_bytes(file), 0
    while (start := at + _HEAD.size) <= len(data):
        if (end := start + _HEAD.unpack_from(data, at)[0]) + _TAIL > len(data):
            break
        yield data[start:end]
        at = end + _TAIL
    choices.note("Event files that break off, read up to there", [file] * (at < len(data)))


def events_log(run: str, files: Sequence[Path], label: str, choices: Choices) -> Log:
    extras.require("tensorboard", extra="tensorboard")
    from google.protobuf.message import DecodeError
    from tensorboard.compat.proto import event_pb2, types_pb2
    from tensorboard.util.tensor_util import make_ndarray

    points: dict[str, list[Point]] = defaultdict(list)
    start = None
    for file in files:
        try:
            for event in map(event_pb2.Event.FromString, _records(file, choices)):
                start = start or event.wall_time
                for value in event.summary.value[:]:
                    if value.HasField("simple_value"):
                        score = value.simple_value
                    elif (tensor := value.tensor).dtype == types_pb2.DT_FLOAT and len(
                        tensor.tensor_content
                    ) == _FLOAT32.size:
                        [score] = _FLOAT32.unpack(tensor.tensor_content)
                    elif value.metadata.plugin_data.plugin_name == "scalars" or value.tag in points:
                        score = make_ndarray(tensor).item()
                    else:
                        continue
                    points[value.tag].append((event.wall_time, event.step, score))
        except (DecodeError, TypeError, ValueError):
            raise DataError(f"{file} is damaged, or no event file of TensorBoard") from None
    return series_log(run, str(files[0].parent), points, points.__getitem__, start, label)
