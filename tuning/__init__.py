"""What searches and judges. `__all__` is the whole public Python interface of evaltune."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from params.errors import InputError, RunError, TuneError
    from tuning.api.conformance import check_target
    from tuning.api.exporting import export
    from tuning.api.measuring import compare
    from tuning.api.result import Result, load
    from tuning.api.starting import start
    from tuning.judge.results import Comparison, Ratings, Verdict
    from tuning.search.sampler import MirroredSampler

__all__ = [
    "Comparison",
    "InputError",
    "MirroredSampler",
    "Ratings",
    "Result",
    "RunError",
    "TuneError",
    "Verdict",
    "check_target",
    "compare",
    "export",
    "load",
    "start",
]

_HOMES = {
    "params.errors": ("InputError", "RunError", "TuneError"),
    "tuning.api.conformance": ("check_target",),
    "tuning.api.exporting": ("export",),
    "tuning.api.measuring": ("compare",),
    "tuning.api.result": ("Result", "load"),
    "tuning.api.starting": ("start",),
    "tuning.judge.results": ("Comparison", "Ratings", "Verdict"),
    "tuning.search.sampler": ("MirroredSampler",),
}


def __getattr__(name: str) -> object:
    # Imported on demand, so that the command line starts without loading Optuna.
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
