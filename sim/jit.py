"""How kernels are compiled and cached, and the records they read."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from params.schema import Knob
from sim.sources import cache_root, source_hash

Record = Any  # one element of a structured array; kernels get it by pointer, with no reference counting
Array = Any
Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> str:
    # numba checks only a kernel's own file, so it would reuse code whose callees have changed.
    key = hashlib.sha256(f"{source_hash()} {numba.__version__}".encode()).hexdigest()[:16]
    folder = cache_root() / key
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return str(folder)
    except OSError:
        pass
    folder = Path(tempfile.mkdtemp(prefix="evaltune-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(folder)


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """An entry point: called from Python, cached on disk, and run without the GIL."""
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, CACHE_FOLDER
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


def knob_fields(knobs: Iterable[Knob]) -> list[tuple[str, type]]:
    """Record fields that let a kernel read each knob by name."""
    return list({knob.name: np.float64 if knob.kind == "float" else np.int64 for knob in knobs}.items())


def layout(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)
