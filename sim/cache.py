"""Which code this is, and where what is made from it is kept."""

import contextlib
import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parents[1]
SHARED_KERNELS = (
    "sim/machine/*.py",
    "sim/contest/duct.py",
    "sim/contest/asking.py",
    "sim/contest/records.py",
)


@cache
def source_hash(*patterns: str) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@cache
def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("TUNE_CACHE") or platformdirs.user_cache_dir("evaltune")).absolute() / name
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(tempfile.mkdtemp(prefix="evaltune-"))


def game_hash(game: str) -> str:
    """Covers all the code that decides a built-in game."""
    return source_hash(*SHARED_KERNELS, f"sim/{game}/*.py", f"params/{game}.py")


def kernel_folder(module: str) -> Path:
    """Named after a whole game's sources, because numba checks only a kernel's own file, and not its callees'."""
    game = module.removeprefix("sim.").partition(".")[0]
    return cache_folder(f"kernels-{game_hash(game)}")
