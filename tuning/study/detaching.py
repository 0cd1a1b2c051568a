"""A study that goes on in the background."""

import time
from pathlib import Path

from params.errors import RunError
from params.files import file_stem
from sim.process.custody import start_on_its_own
from tuning.records.commands import resume_words
from tuning.records.settings import Settings
from tuning.store.ownership import Claim, live_owner


def detach(claim: Claim, settings: Settings, jobs: int | None, scheduler: str | None) -> Path:
    """Give the study up, and have another process resume it. Returns that process's log."""
    store = claim.store
    claim.write({}, claim.row.progress, "stopped")
    log = (store.path or Path("studies")).with_name(f"{file_stem(settings.name)}.log")
    options = [f"--{flag}={value}" for flag, value in {"jobs": jobs, "scheduler": scheduler}.items() if value]
    # The URL goes by environment, where other users cannot read its password.
    child = start_on_its_own(["-m", "tuning", *resume_words(settings), *options], {"TUNE_STORAGE": store.location}, log)
    while child.poll() is None and not live_owner(store.row(settings.name)):
        time.sleep(0.05)
    if child.returncode:
        raise RunError(f"The background run failed:\n{log.read_text(errors='replace')[-1000:]}")
    return log
