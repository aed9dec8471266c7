"""`Asha` and `Hyperband`, and the test that both apply at a rung."""

from n4m_pure.rules.halving.asha import Asha
from n4m_pure.rules.halving.hyperband import Hyperband

__all__ = ["Asha", "Hyperband"]
