"""Plots of replays and studies. It needs the extra `plot`.

Each plot draws on the matplotlib axes that it is given, or on a new figure, and returns them.
"""

from n4m_pure import extras

extras.require("matplotlib", extra="plot")

from n4m_pure.report.page import write_page
from n4m_pure.report.plots import plot_anytime, plot_curves, plot_front, plot_survival

__all__ = ["plot_anytime", "plot_curves", "plot_front", "plot_survival", "write_page"]
