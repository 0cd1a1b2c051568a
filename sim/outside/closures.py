"""A function from a notebook or a script: sending it to other processes, and telling if it is still the same game."""

import inspect
import io
import marshal
import sysconfig
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import cloudpickle
import joblib

INSTALLED = tuple(sysconfig.get_paths()[place] for place in ("stdlib", "purelib", "platlib"))


def function_version(function: object) -> str:
    return joblib.hash(_described(function, set()))[:16]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_installed(thing: FunctionType | type) -> bool:
    if isinstance(thing, FunctionType):
        return thing.__code__.co_filename.startswith(INSTALLED)
    return thing.__module__ != "__main__" and (
        getattr(inspect.getmodule(thing), "__file__", None) or INSTALLED[0]
    ).startswith(INSTALLED)


def _described(thing: object, seen: set[int]) -> str:
    """The code and data that it reaches, without the file names and line numbers that a rerun cell changes."""
    thing = (
        getattr(thing, "py_func", getattr(thing, "__wrapped__", thing)) if callable(thing) else thing
    )  # numba, caches
    if thing is None or isinstance(thing, str | bytes | int | float):
        return repr(thing)
    if isinstance(thing, ModuleType) or (isinstance(thing, FunctionType | type) and _is_installed(thing)):
        return thing.__name__
    if id(thing) in seen:
        return "..."
    parts = _parts(thing)
    if parts is None:
        try:
            return joblib.hash(thing)
        except Exception:  # what cannot be pickled has no content to compare
            return type(thing).__name__
    texts = [_described(part, seen | {id(thing)}) for part in parts]
    return repr(sorted(texts) if isinstance(thing, set | frozenset) else texts)


def _parts(thing: object) -> list[object] | None:
    if isinstance(thing, FunctionType):
        used = [thing.__globals__[name] for name in dict.fromkeys(_names(thing.__code__)) if name in thing.__globals__]
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, type):
        return [
            *thing.__bases__,
            *(part for name, part in vars(thing).items() if callable(part) or not name.startswith("_")),
        ]
    if isinstance(thing, dict):
        return list(thing.items())
    if isinstance(thing, list | tuple | set | frozenset):
        return list(thing)
    return None if _is_installed(type(thing)) or not hasattr(thing, "__dict__") else [type(thing), vars(thing)]


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: object) -> object:
        """cloudpickle drops a function's file name, which the user's traceback needs."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pickled(function: object) -> bytes:
    _Pickler(buffer := io.BytesIO()).dump(function)
    return buffer.getvalue()
