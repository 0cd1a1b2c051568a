"""Files of recorded games: JSON Lines, plain or gzipped."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from params.errors import InputError
from params.files import decoded, read_bytes
from sim.contest.table import GameRecord

MAX_BYTES = 100_000_000  # after unpacking


def _unpacked(path: Path) -> bytes:
    data = read_bytes(path, MAX_BYTES)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
    return data


@contextmanager
def expecting_a_game(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:120]
        raise InputError(
            f"{path}, line {line}: not a record of this game ({cause}). Each line must be one game, in JSON."
        ) from None


def read_records(path: Path) -> Iterator[tuple[int, GameRecord]]:
    """Each record with its line number."""
    lines = decoded(_unpacked(path), path).split("\n")
    if not any(map(str.strip, lines)):
        raise InputError(f"{path} is empty. Is it the right file?")
    for number, line in enumerate(lines, 1):
        if line.strip():
            with expecting_a_game(path, number):
                record = json.loads(line.strip())
            yield number, record
