"""A scikit-learn search that stops candidates after a few folds. It needs the extra `sklearn`."""

from n4m_pure import extras

extras.require("sklearn", extra="sklearn")

from n4m_pure.adapters.sklearn.search import RacingSearchCV

__all__ = ["RacingSearchCV"]
