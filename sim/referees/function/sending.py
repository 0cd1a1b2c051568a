"""A Python function as its caller has it, for the processes that play it.

The caller's own modules travel by value, so that what it has set in them arrives. On the other side each is imported
as usual, and then given those values.
"""

import hashlib
import importlib
import io
import marshal
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from types import CodeType, FunctionType, ModuleType

import cloudpickle

LIBRARY_FOLDERS = (
    *(sysconfig.get_paths()[place] for place in ("stdlib", "purelib", "platlib")),
    os.path.dirname(os.path.dirname(cloudpickle.__file__)),  # as after pip install --target
)
INSTALLED = tuple(os.path.normcase(os.path.join(os.path.abspath(folder), "")) for folder in LIBRARY_FOLDERS)
OURS = ("params", "sim", "tuning")

_registry = threading.Lock()  # cloudpickle has one for all threads


@dataclass(frozen=True)
class Sent:
    pickle: bytes
    code_hash: str  # without the file names and line numbers that a rerun cell changes
    files: tuple[str, ...]  # of the caller's modules that it needs


def _own_modules() -> dict[str, ModuleType]:
    def is_own(name: str, module: ModuleType) -> bool:
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        package = name.partition(".")[0]
        is_installed = os.path.normcase(os.path.abspath(file)).startswith(INSTALLED) or "-packages" in file
        if not file.endswith(".py") or is_installed or package == "__main__":
            return False
        is_ours = package in OURS and file.startswith(__file__.rpartition("sim")[0])
        return module.__name__ == name and not is_ours and PathFinder.find_spec(package) is not None

    return {name: module for name, module in list(sys.modules.items()) if is_own(name, module)}


@contextmanager
def _by_value(modules: list[ModuleType]) -> Iterator[None]:
    with _registry:
        added = [each for each in modules if each.__name__ not in cloudpickle.list_registry_pickle_by_value()]
        for module in added:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in added:
                cloudpickle.unregister_pickle_by_value(module)


@dataclass(eq=False)
class _Call:
    """Becomes the result of this call when it is unpickled."""

    function: object
    arguments: tuple[object, ...]

    def __reduce__(self) -> tuple[object, ...]:
        return self.function, self.arguments


def _imported(name: str) -> _Call:
    return _Call(importlib.import_module, (name,))


def _can_travel(value: object) -> bool:
    with suppress(Exception):
        return isinstance(value, FunctionType | ModuleType | type) or bool(cloudpickle.dumps(value))
    return False


def _instructions(code: CodeType) -> str:
    def in_order(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _instructions(constant)
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant

    constants = list(map(in_order, code.co_consts))
    return repr((code.co_code, constants, code.co_names))


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(each) for each in code.co_consts if isinstance(each, CodeType)))


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, own: dict[str, ModuleType]) -> None:
        super().__init__(file)
        self._own = own
        self.codes: list[CodeType] = []
        self.used: dict[str, ModuleType] = {}
        self._left_behind: dict[int, _Call] = {}  # such as locks and open files, by identity
        for name, module in own.items():
            # A function's globals must be its module's, or `game.WEIGHT = 3` would not reach `game.play`.
            self.globals_ref[id(vars(module))] = _Call(vars, (_imported(name),))

    def _use(self, name: str) -> None:
        if name in self._own and name not in self.used:
            self.used[name] = module = self._own[name]
            for key, value in vars(module).items():
                if not key.startswith("__") and not _can_travel(value):
                    self._left_behind[id(value)] = _Call(getattr, (_imported(name), key))

    def reducer_override(self, value: object) -> object:
        if id(value) in self._left_behind:
            return self._left_behind[id(value)].__reduce__()
        if isinstance(value, CodeType):  # cloudpickle drops its file name, which the user's traceback needs
            self.codes.append(value)
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, ModuleType) and value.__name__ in self._own:
            self._use(value.__name__)
            state = {key: each for key, each in vars(value).items() if not key.startswith("__") and _can_travel(each)}
            return importlib.import_module, (value.__name__,), state
        if isinstance(value, FunctionType):
            self._use(value.__globals__.get("__name__", ""))
        return super().reducer_override(value)


def sent(function: object) -> Sent:
    own = _own_modules()
    imported_later: list[ModuleType] = []  # inside a function, where pickling does not see it
    with _by_value(list(own.values())):
        while True:
            file = io.BytesIO()
            pickler = _Pickler(file, own)
            pickler.dump((function, imported_later))
            names = set().union(*map(_names, pickler.codes))
            more = [own[name] for name in sorted(names & own.keys()) if own[name] not in imported_later]
            if not more:
                break
            imported_later += more
    code_hash = hashlib.sha256(repr(sorted(map(_instructions, pickler.codes))).encode()).hexdigest()[:16]
    return Sent(file.getvalue(), code_hash, tuple(str(module.__file__) for module in pickler.used.values()))
