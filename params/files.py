"""Reading and writing the files that people edit, however their editor saved them."""

import json
import os
import re
import tomllib
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import json5

from params.errors import InputError, RunError, blaming, shown
from params.schema import Schema, Values

MAX_BYTES = 2_000_000
MAX_HEAD = 10_000_000  # characters; a page of an earlier release has 5 million before its title
LOOKALIKES = {
    "\u00a0": "a no-break space",
    "\u200b": "a zero-width space",
    "\ufeff": "a stray byte-order mark",
    "\u2212": "a typographic minus",
    "\u2013": "an en dash",
    "```": "a Markdown code fence",
} | dict.fromkeys("\u201c\u201d\u2018\u2019", "a curly quote")


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 1_000_000} MB. Is it the right file?")
    return data


def is_small_file(path: Path) -> bool:
    return os.path.isfile(path) and path.stat().st_size <= MAX_BYTES


def decoded(data: bytes, path: Path, errors: str = "strict") -> str:
    """Text with no byte-order mark and with plain line ends."""
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: this is not {error.encoding.upper()} text. Save it as UTF-8.") from None
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    text = decoded(read_bytes(path), path)
    if not text.strip():
        raise InputError(f"{path} is empty. Is it the right file?")
    return text


def syntax_error(path: Path, language: str, text: str, error: Exception) -> InputError:
    cause = next(
        (f" It contains {name}; retype or remove that." for mark, name in LOOKALIKES.items() if mark in text), ""
    )
    detail = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:200]
    return InputError(f"{path} is not valid {language}: {detail}.{cause or ' Correct it there.'}")


def without_repeats(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key.strip() in found:
            raise ValueError(f"{shown(key)} appears twice")
        found[key.strip()] = value
    return found


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise syntax_error(path, "TOML", text, error) from None


def read_flat(path: Path) -> dict[str, Any]:
    """The names and values of a parameter file: JSON, which may have comments, or TOML if its name says so."""
    if path.suffix.lower() == ".toml":
        return read_toml(path)
    text = read_text(path)
    try:
        document = json5.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise syntax_error(path, "JSON", text, error) from None
    if not isinstance(document, dict):
        raise InputError(f'{path} must hold one JSON object of names and values, such as {{"depth": 3}}.')
    return document


def read_values(path: Path, schema: Schema) -> Values:
    given = read_flat(path)
    with blaming(path):
        return schema.completed(given)


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Readers see the old file or the new one. Links and permissions are kept."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: give a file name in a folder that exists.")
    parts = [data] if isinstance(data, bytes) else data
    real = path.resolve()
    draft = real.with_name(f".{real.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as file:
                file.writelines(parts)
            return
        with draft.open("wb") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            draft.chmod(real.stat().st_mode)
        draft.replace(real)
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def file_stem(name: str) -> str:
    """A name that is safe as part of a file's."""
    return re.sub(r"[^\w.-]", "_", name)


def is_empty_or(path: Path, is_of_its_kind: Callable[[str], bool]) -> bool:
    """Whether writing there would lose nothing, or only an earlier output. The test is given the file's start."""
    if path.name.endswith(("-wal", "-shm")):  # SQLite's, which come and go
        return False
    if not path.is_file():
        return True
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(MAX_HEAD)
    return not head or is_of_its_kind(head)


def from_here(path: Path | str) -> Path:
    """As short as it can be typed in the working folder. On Windows no path leads to another drive."""
    return Path(os.path.relpath(path)) if Path(path).drive == Path.cwd().drive else Path(path)
