"""`python sweeper.py MARK FOLDER`: kill what has that variable or is noted in the folder, and remove the folder."""

import contextlib
import os
import shutil
import signal
import sys
from pathlib import Path

import psutil

MOST_SWEEPS = 20


def sweep(mark: str) -> bool:
    """Whether any was found. A child that dropped its environment is found by its parent or its group."""
    marked = [each for each in psutil.process_iter(["environ"]) if mark in (each.info["environ"] or ())]
    for process in marked:
        with contextlib.suppress(psutil.Error, OSError):
            children = process.children(recursive=True)
            os.killpg(os.getpgid(process.pid), signal.SIGKILL)
            for child in children:
                with contextlib.suppress(psutil.Error):
                    child.kill()
    return bool(marked)


if __name__ == "__main__":
    for _ in range(MOST_SWEEPS):
        if not sweep(sys.argv[1]):
            break
    for group in (each for register in Path(sys.argv[2]).glob("*.groups") for each in register.read_text().split()):
        with contextlib.suppress(OSError, ValueError):
            os.killpg(int(group), signal.SIGKILL)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
