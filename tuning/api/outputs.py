"""Writing what a command made. It replaces only an earlier output of its kind, and never a store or a target's file."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from params.errors import InputError
from params.files import is_empty_or
from tuning.display.spreadsheet import is_input_table
from tuning.store.database import Store

PAGE = re.compile(r'(?is)\s*<(!doctype )?html.*(· evaltune</title>|"text":"Strength along )')


def is_page(text: str) -> bool:
    return bool(PAGE.match(text))


def _is_same(path: Path, other: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(other) or (
        path.exists() and os.path.exists(other) and path.samefile(other)
    )


def check_output(
    path: Path,
    is_of_its_kind: Callable[[str], bool],
    store: Store,
    target_files: Iterable[str],
    advice: str = "",
    flag: str = "-o",
) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: give a file name in a folder that exists.")
    if store.path and any(_is_same(path, f"{store.path}{ending}") for ending in ("", "-wal", "-shm", "-journal")):
        raise InputError(f"{path} is the store itself. Give {flag} another file.")
    if any(_is_same(path, file) for file in target_files):
        raise InputError(
            f"{path} is part of the target, and {flag} would replace all of it. Give {flag} another file.{advice}"
        )
    if not is_empty_or(path, is_of_its_kind):
        raise InputError(
            f"{path} is not an earlier output of this command, and {flag} would replace all of it. "
            f"Give {flag} another file, or remove that one first.{advice}"
        )


def check_table(path: Path, seats: int, store: Store, target_files: Iterable[str]) -> None:
    if seats != 1:
        raise InputError("--csv lists the scores of a game for one player, such as a solver. Leave it out.")
    check_output(path, is_input_table, store, target_files, flag="--csv")
