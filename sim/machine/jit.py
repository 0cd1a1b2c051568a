"""How kernels are compiled and cached."""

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
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = previous


def inline(function: Function) -> Function:
    """A small function for kernels, copied into each caller."""
    return register_jitable(forceinline=True, error_model="numpy")(function)


def routine(function: Function) -> Function:
    """A larger function for kernels."""
    return register_jitable(error_model="numpy")(function)
