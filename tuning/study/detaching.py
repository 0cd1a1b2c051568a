"""A study that goes on in the background."""

import time
from pathlib import Path
from subprocess import Popen

from params.errors import RunError
from params.files import file_stem
from sim.process.custody import start_on_its_own
from tuning.records.commands import resume_words
from tuning.records.settings import Settings
from tuning.store.database import Store
from tuning.store.ownership import Claim, live_owner


def playing_options(jobs: int | None, scheduler: str | None) -> list[str]:
    return [f"--{flag}={value}" for flag, value in {"jobs": jobs, "scheduler": scheduler}.items() if value]


def log_of(store: Store, name: str) -> Path:
    return (store.path or Path("studies")).with_name(f"{file_stem(name)}.log")


def in_background(store: Store, words: list[str], log: Path, folder: str | None = None) -> "Popen[bytes]":
    # The URL goes by environment, where other users cannot read its password.
    return start_on_its_own(["-m", "tuning", *words], {"TUNE_STORAGE": store.location}, log, folder)


def detach(claim: Claim, settings: Settings, options: list[str]) -> Path:
    """Give the study up, and have another process resume it. Returns that process's log."""
    store = claim.store
    claim.write({}, claim.row.progress, "stopped")
    log = log_of(store, settings.name)
    child = in_background(store, [*resume_words(settings), *options], log)
    while child.poll() is None and not live_owner(store.row(settings.name)):
        time.sleep(0.05)
    if child.returncode:
        raise RunError(f"The background run failed:\n{log.read_text('utf-8', 'replace')[-1000:]}")
    return log
