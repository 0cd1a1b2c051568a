"""Python's `sitecustomize` inside a copy: a module that would come from the user's project comes from the copy.

An editable install leads there by a path that no variable and no command shows. The bot's own Python runs this, so it
imports nothing of evaltune's. The copy's places are added below it.
"""

import os
import sys

TYPE_CHECKING = False  # importing typing would slow the start of every bot
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def _is_within(path: str, folder: str) -> bool:
    return (os.path.normcase(path) + os.sep).startswith(os.path.normcase(folder).rstrip(os.sep) + os.sep)


class OwnImports:
    def __init__(self, copies: "dict[str, str]", left_out: "list[str]") -> None:
        self._copies = copies
        self._left_out = [*left_out, sys.prefix, sys.base_prefix]

    def _in_copy(self, path: str) -> str:
        real = os.path.realpath(path)
        for tree, copy in self._copies.items():
            spared = [folder for folder in self._left_out if _is_within(folder, tree)]
            if _is_within(real, tree) and not any(_is_within(real, folder) for folder in spared):
                return copy + real[len(tree) :]
        return path

    def find_spec(
        self, name: str, path: "list[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if not spec or not spec.origin or not spec.has_location or (copy := self._in_copy(spec.origin)) == spec.origin:
            return spec
        if not os.path.exists(copy):
            raise ModuleNotFoundError(
                f"No module named {name!r}: {spec.origin} is not found in this version", name=name
            )
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, copy)

    def install(self) -> None:
        here = os.path.dirname(__file__)
        sys.path[:] = [self._in_copy(path) for path in sys.path if path != here]
        sys.meta_path.insert(0, self)  # type: ignore[arg-type]
        this = sys.modules.pop(__name__)
        try:
            __import__(__name__)  # the one that this took the place of
        except ImportError:
            sys.modules[__name__] = this
