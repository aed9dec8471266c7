"""Plots of replays, and the page that holds them."""

from n4m_pure import extras

extras.require("matplotlib", extra="plot")

from n4m_pure.report.page import write_page
from n4m_pure.report.plots import plot_anytime, plot_curves, plot_front, plot_survival

__all__ = ["plot_anytime", "plot_curves", "plot_front", "plot_survival", "write_page"]
