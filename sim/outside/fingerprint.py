"""Telling whether an outside program has changed."""

import hashlib
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path


def fingerprint(words: Iterable[str], folder: Path) -> str:
    """A hash of the words and of every file that they name. A program found on PATH counts by its name alone."""
    digest = hashlib.sha256()
    for word in words:
        digest.update(word.encode(errors="replace") + b"\0")
        for part in dict.fromkeys([word, *word.split()]):  # a word may be a whole command, as after `sh -c`
            if os.path.isfile(folder / part) and os.access(folder / part, os.R_OK):
                digest.update(_content(folder / part))
    return digest.hexdigest()[:16]


def _content(path: Path) -> bytes:
    if path.suffix == ".jar" and zipfile.is_zipfile(path):  # a jar holds the time at which it was built
        with zipfile.ZipFile(path) as jar:
            return repr(sorted((entry.filename, entry.CRC) for entry in jar.infolist())).encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
