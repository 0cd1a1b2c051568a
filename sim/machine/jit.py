"""How kernels are compiled and cached."""

import pickle
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from sim.cache import kernel_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """An entry point: called from Python, cached on disk, and run without the GIL."""
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(kernel_folder(function.__module__))
    try:
        dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = previous
    load_or_compile = dispatcher.compile

    def despite_damage(signature: object) -> object:
        """numba writes its cache without fsync, so a power cut can leave a file cut short."""
        try:
            return load_or_compile(signature)
        except (EOFError, pickle.UnpicklingError):
            for path in kernel_folder(function.__module__).rglob(f"*.{function.__name__}-*.nb[ic]"):
                path.unlink(missing_ok=True)
            return load_or_compile(signature)

    dispatcher.compile = despite_damage
    return dispatcher


def inline(function: Function) -> Function:
    """A small function for kernels, copied into each caller."""
    return register_jitable(forceinline=True, error_model="numpy")(function)


def routine(function: Function) -> Function:
    """A larger function for kernels."""
    return register_jitable(error_model="numpy")(function)
