"""The errors that the public functions raise."""

from params.errors import InputError, RunError, TuneError

__all__ = ["InputError", "RunError", "TuneError"]
