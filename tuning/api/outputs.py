"""Writing what a command made. It replaces only an earlier output of its kind, and never a store or a target's file."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from params.errors import InputError
from params.files import is_empty_or
from tuning.store.database import Store

PAGE = re.compile(r'(?is)\s*<(!doctype )?html.*(· evaltune</title>|"text":"Strength along )')


def is_page(text: str) -> bool:
    return bool(PAGE.match(text))


def _is_same(path: Path, other: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(other) or (
        path.exists() and os.path.exists(other) and path.samefile(other)
    )


def check_output(
    path: Path, is_of_its_kind: Callable[[str], bool], store: Store, target_files: Iterable[str], advice: str = ""
) -> None:
    if store.path and any(_is_same(path, f"{store.path}{ending}") for ending in ("", "-wal", "-shm", "-journal")):
        raise InputError(f"{path} is the store itself. Give -o another file.")
    if any(_is_same(path, file) for file in target_files):
        raise InputError(f"{path} is part of the target, and -o would replace all of it. Give -o another file.{advice}")
    if not is_empty_or(path, is_of_its_kind):
        raise InputError(
            f"{path} is not an earlier output of this command, and -o would replace all of it. "
            f"Give -o another file, or remove that one first.{advice}"
        )
