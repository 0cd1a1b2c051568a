"""The input files of a solver, as they were when the command began."""

import glob
import hashlib
import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from params.errors import InputError, shown
from params.files import read_bytes, write_atomically
from sim.build.snapshot import Signature, signature
from sim.process.custody import scratch_folder

MOST_INPUTS, MOST_BYTES = 100_000, 1_000_000_000
# What Windows, macOS and editors leave beside files. Hidden ones match no pattern anyway.
LITTER = re.compile(r"(?i)[:\uf03a](Zone\.Identifier|com\.\w+.*)$|(^|/)(thumbs\.db|desktop\.ini)$|(^|/)__MACOSX/|~$")


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    content: bytes
    seen: Signature

    def file(self) -> Path:
        """The user's own while it is unchanged, since a scorer may look beside it. Else a copy."""
        if signature(self.path) == self.seen:
            return self.path
        copy = scratch_folder() / f"input-{hashlib.sha256(self.content).hexdigest()}" / self.path.name
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            write_atomically(copy, self.content)
        return copy


def read_inputs(pattern: str, folder: Path) -> tuple[list[Input], int]:
    """In order of name, each content once; and how many repeats that left out."""
    wanted = os.path.join(glob.escape(pattern), "**", "*") if os.path.isdir(folder / pattern) else pattern
    matches = glob.iglob(wanted, root_dir=folder, recursive=True) if pattern.strip() and "\0" not in pattern else ()
    files = (Path(name).as_posix() if os.sep != "/" else name for name in matches if os.path.isfile(folder / name))
    names = sorted(islice((name for name in files if not LITTER.search(name)), MOST_INPUTS + 1))
    if not names:
        raise InputError(
            f'{shown(pattern)} matches no file in {folder}. Write it like "in/*.txt", or for subfolders "in/**/*.txt".'
        )
    if len(names) > MOST_INPUTS or sum((folder / name).stat().st_size for name in names) > MOST_BYTES:
        raise InputError(
            f"{shown(pattern)} matches more than the limit of {MOST_INPUTS:,} files or {MOST_BYTES // 10**9} GB. "
            "Narrow it."
        )
    distinct: dict[bytes, Input] = {}
    for name in names:
        seen = signature(folder / name)
        content = read_bytes(folder / name, MOST_BYTES)
        distinct.setdefault(hashlib.sha256(content).digest(), Input(name, folder / name, content, seen))
    return list(distinct.values()), len(names) - len(distinct)
