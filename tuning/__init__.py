"""What searches and judges. `__all__` is the whole public Python interface of evaltune."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tuning.search.samplers import MirroredSampler

__all__ = ["MirroredSampler"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that the command line starts without loading Optuna.
    if name == "MirroredSampler":
        from tuning.search.samplers import MirroredSampler

        return MirroredSampler
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
