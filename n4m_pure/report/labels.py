"""Writes a name beside each point, where it covers no other name and no point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

LINE_POINTS = 11
POINT_PIXELS = 5
MOST_LINES_AWAY = 24


class Label(NamedTuple):
    text: str
    x: float
    y: float
    colour: str


def label_points(ax: Axes, labels: Sequence[Label]) -> None:
    """The limits of `ax` must be final. Earlier labels get the nearer places."""
    ax.figure.draw_without_rendering()  # type: ignore[union-attr]  # It settles the layout.
    frame = ax.get_window_extent()
    pixels = [ax.transData.transform((label.x, label.y)) for label in labels]
    taken = [Bbox.from_bounds(x, y, 0, 0).padded(POINT_PIXELS) for x, y in pixels]
    lines = [0, *(sign * away for away in range(1, MOST_LINES_AWAY) for sign in (1, -1))]
    for text, x, y, colour in labels:
        note = ax.annotate(
            text,
            (x, y),
            (0, 0),
            textcoords="offset points",
            va="center",
            size="small",
            color=colour,
        )
        note.set_in_layout(False)
        for line, side in ((line, side) for line in [*lines, 0] for side in (1, -1)):
            note.xyann = side * (8 + 3 * abs(line)), line * LINE_POINTS
            note.set_horizontalalignment("left" if side > 0 else "right")
            box = note.get_window_extent()
            inside = frame.contains(*box.min) and frame.contains(*box.max)
            if inside and not box.count_overlaps(taken):
                break
        taken.append(box)
        if line:
            leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.4, "alpha": 0.6}
            ax.annotate("", (x, y), note.xyann, textcoords="offset points", arrowprops=leader)
