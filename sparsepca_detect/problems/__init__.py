"""Detection problems related to sparse PCA. Each has a sampler, tests and bounds."""

import importlib
from types import ModuleType

__all__ = ["combinatorial", "communities", "geometric", "planted_clique", "sensors"]


def __getattr__(name: str) -> ModuleType:
    if name in __all__:
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
