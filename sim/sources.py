"""Which code this is, and where its compiled form is kept."""

import hashlib
import os
from functools import cache
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parent.parent


@cache
def source_hash() -> str:
    """Covers all the code that decides a game."""
    digest = hashlib.sha256()
    for package in ("params", "sim"):
        for path in sorted((ROOT / package).rglob("*.py")):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def cache_root() -> Path:
    return Path(os.environ.get("TUNE_CACHE") or platformdirs.user_cache_dir("evaltune"))
