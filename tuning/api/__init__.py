"""The functions that both Python users and the commands call, and the errors that they raise."""

from params.errors import InputError, RunError, TuneError

__all__ = ["InputError", "RunError", "TuneError"]
