"""Sparse online logistic regression with FTRL-Proximal. Start at FtrlClassifier."""

from typing import TYPE_CHECKING, Any

from ftrl._library import FtrlWarning, version

if TYPE_CHECKING:
    from ftrl._classifier import FtrlClassifier

__all__ = ["FtrlClassifier", "FtrlWarning"]
__version__ = version()


def __getattr__(name: str) -> Any:
    # Import lazily: scikit-learn takes a second to load, which would slow down the command.
    if name == "FtrlClassifier":
        from ftrl._classifier import FtrlClassifier

        return FtrlClassifier
    raise AttributeError(f"module 'ftrl' has no attribute {name!r}")
