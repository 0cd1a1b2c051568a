import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import hypothesis
import pytest

from tuning.cli.main import exit_status

ROOT = Path(__file__).parent.parent
TUNE = [sys.executable, "-m", "tuning"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
hypothesis.settings.load_profile("seeded")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TUNE_STORAGE", raising=False)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])))


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    """Optuna takes longer to store 200 trials than most tests' games do. Its own tests put another in place of this."""
    monkeypatch.setattr("tuning.display.optuna_view.MOST_TRIALS", 24)


@pytest.fixture
def tune(capsys):
    """Runs a command in this process. A traceback would fail the test."""

    def run(*arguments):
        capsys.readouterr()
        status = exit_status(list(map(str, arguments)))
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Starts a command as a process, and kills it when the test ends."""
    started = []

    def start(*arguments, program=TUNE, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen([*program, *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def wait_until(condition, seconds=180):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


@pytest.fixture
def a_changed_result(monkeypatch):
    """For a test of the verdict on a game that gives the search no reason to move: its last knob is nudged."""

    def nudged(stage):
        values, last = stage.space.values(stage.space.start), stage.space.knobs[-1]
        return stage.space.row(values | {last.name: last.nudged(values[last.name])})

    monkeypatch.setattr("tuning.study.duel_stage.DuelStage.conclusion", nudged)
