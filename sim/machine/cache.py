"""Which code this is, and where its compiled form is kept."""

import contextlib
import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parents[2]


@cache
def source_hash() -> str:
    """Covers all the code that decides a game."""
    digest = hashlib.sha256()
    for package in ("params", "sim"):
        for path in sorted((ROOT / package).rglob("*.py")):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@cache
def cache_folder() -> Path:
    """Named after all the sources, because numba checks only a kernel's own file and misses changes in its callees."""
    folder = Path(os.environ.get("TUNE_CACHE") or platformdirs.user_cache_dir("evaltune")) / source_hash()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(tempfile.mkdtemp(prefix="evaltune-"))
