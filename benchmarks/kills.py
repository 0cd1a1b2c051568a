"""End a study at random moments, in every way, and check that it resumes to the undisturbed result.

python -m benchmarks.kills [--endings 300]

The games are real child processes. One study is ended several times on its way, and then another is begun.
"""

import argparse
import os
import pty
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil

from benchmarks.running import TUNE, query

TRIALS = """
    select study_name, number, state, value, param_name, param_value
    from trials join studies using (study_id)
    left join trial_values using (trial_id) left join trial_params using (trial_id)
    order by study_name, number, param_name"""
FILES = {
    "tune.toml": 'name = "s"\n[params]\naim = { default = 30, min = 0, max = 100 }\n[match]\n'
    'referee = "sh referee.sh {p1} {p2} {seed}"\n[bot]\ncommand = "sh bot.sh"\ndeterministic = true\n',
    "referee.sh": 'echo >> games.log; echo $(($("$1") + $3 % 40)) $(($("$2") + $3 / 40 % 40))',
    "bot.sh": 'echo "$TUNE_AIM"',
}
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
WAYS = ("kill -9", "signals at once", "signals in a row", "closed terminal", "pause", "store removed", "store replaced")
PATIENCE = 120


def _wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"Gave up waiting until {what}.")
        time.sleep(0.01)


def outcome(store: Path) -> list[object]:
    return [query(store, "select document from evaltune_journal where key = 'verdict/1'"), query(store, TRIALS)]


def _in_folder(folder: Path) -> list[psutil.Process]:
    return [
        each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(folder) and each.pid != os.getpid()
    ]


def _end(process: "subprocess.Popen[bytes]", way: str, store: Path, terminal: int, rng: random.Random) -> None:
    if way == "kill -9":
        process.kill()
    elif way == "closed terminal":
        os.close(terminal)
    elif way == "store removed":
        for file in store.parent.glob(f"{store.name}*"):
            file.unlink()
    elif way == "store replaced":
        store.with_name("other").write_bytes(store.with_name("calm.db").read_bytes())
        store.with_name("other").replace(store)
    else:
        if way != "signals in a row":
            process.send_signal(signal.SIGSTOP)
            time.sleep(1.2 if way == "pause" else 0.02)
        for number in [*rng.choices(STOPS, k=rng.randint(1, 4)), signal.SIGCONT]:
            process.send_signal(number)
            time.sleep(rng.uniform(0, 0.01))


def _run_and_end(command: list[str], folder: Path, way: str, games: int, rng: random.Random) -> bool:
    """Returns whether the study was still running when its end came."""
    store, log, errors = folder / "rough.db", folder / "games.log", folder / "errors.log"
    log.write_text("")
    terminal, its_end = pty.openpty()
    # A shell that opens the terminal first, in a new session, makes it the study's own.
    opening = ["sh", "-c", f'exec "$@" <{os.ttyname(its_end)}', "sh"]
    with errors.open("w") as file:
        output = its_end if way == "closed terminal" else file
        process = subprocess.Popen(
            [*opening, *command], cwd=folder, stdout=output, stderr=output, start_new_session=True
        )
    _wait_for(lambda: process.poll() is not None or log.stat().st_size >= games, "it had played")
    if not games and "store" not in way:
        time.sleep(rng.uniform(0.3, 1.5))  # somewhere in its start-up
    os.close(its_end)
    if landed := process.poll() is None:
        _end(process, way, store, terminal, rng)
    _wait_for(lambda: process.poll() is not None, f"it had ended after: {way}")
    if not landed or way != "closed terminal":
        os.close(terminal)
    _wait_for(lambda: not _in_folder(folder), f"its programs had ended after: {way}")
    said, status = errors.read_text(), process.returncode
    if "Traceback" in said or (status > 0 and status != 130 and not ("store" in way and "removed or replaced" in said)):
        raise RuntimeError(f"After: {way}, it ended with status {status} and said:\n{said}")
    if way == "store replaced" and landed and outcome(store) != outcome(folder / "calm.db"):
        raise RuntimeError("A store that was moved in has been damaged.")
    return landed and status != 0


def stress(
    folder: Path, ways: Sequence[str], games: int = 400, options: Sequence[str] = (), seed: int = 0
) -> Counter[str]:
    """Raises at the first fault. Returns how many endings of each way met a running study."""
    for name, text in FILES.items():
        (folder / name).write_text(text)
    start, rng, landed = (
        [*TUNE, "start", ".", f"--games={games}", "--confirm-games=60", *options],
        random.Random(seed),
        Counter[str](),
    )
    subprocess.run([*start, "--storage=calm.db"], cwd=folder, capture_output=True, check=True)
    command, rough, waiting = [*start, "--storage=rough.db"], folder / "rough.db", list(ways)

    def finish() -> None:
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        if outcome(rough) != outcome(folder / "calm.db"):
            raise RuntimeError("A study that was ended and resumed differs from the undisturbed one.")

    while waiting:
        way = waiting.pop(0)
        if "store" in way and rough.exists():
            finish()
            rough.unlink()
        moment = rng.randint(1, games // 4) if "store" in way or rng.random() < 0.85 else 0
        if hit := _run_and_end(command, folder, way, moment, rng):
            landed[way] += 1
        else:
            waiting.append(way)
            finish()
        if "store" in way or not hit:
            for file in folder.glob("rough.db*"):
                file.unlink()
    finish()
    return landed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endings", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    ways = random.Random(options.seed).choices(WAYS, (10, 4, 4, 3, 2, 1, 1), k=options.endings)
    with tempfile.TemporaryDirectory() as folder:
        landed = stress(Path(folder).resolve(), sorted(ways, key=lambda way: "store" in way), 240, seed=options.seed)
    print(f"{landed.total()} endings, all clean: {dict(landed)}")


if __name__ == "__main__":
    main()
