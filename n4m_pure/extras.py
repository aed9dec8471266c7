"""A clear message where an optional package is absent."""

from importlib.util import find_spec

from n4m_pure.errors import MissingExtraError


def require(package: str, *, extra: str) -> None:
    if find_spec(package) is None:
        raise MissingExtraError(
            f"this needs {package}, which is not installed: install n4m-pure with its "
            f"'{extra}' extra, as in pip install '.[{extra}]'"
        )
