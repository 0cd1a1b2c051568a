"""Kill a study at random moments, and check that it ends exactly as an undisturbed one does.

python -m benchmarks.kills [--kills 100]
"""

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.running import TUNE, query

TRIALS = """
    select study_name, number, state, value, param_name, param_value
    from trials join studies using (study_id)
    left join trial_values using (trial_id) left join trial_params using (trial_id)
    order by study_name, number, param_name"""


def outcome(store: Path) -> dict[str, Any]:
    name = query(store, "select name from evaltune_studies")[0][0]
    return {
        "export": subprocess.run(
            [*TUNE, "export", name, "--force", "--storage", str(store)], capture_output=True, check=True
        ).stdout,
        "verdict": query(store, "select document from evaltune_journal where key = 'verdict/1'"),
        "trials": query(store, TRIALS),
    }


def stress(folder: Path, start: Sequence[str], kills: int, seed: int = 0) -> tuple[int, dict[str, Any], dict[str, Any]]:
    """The number of kills that landed, and the outcomes without and with them."""
    calm, rough, rng = folder / "calm.db", folder / "rough.db", random.Random(seed)
    entries = "select key from evaltune_journal"
    subprocess.run([*TUNE, "start", *start, "--storage", str(calm)], capture_output=True, check=True)
    command, landed = [*TUNE, "start", *start, "--storage", str(rough)], 0
    # A moment is a point in the study's journal and a delay after it, so that the kills cover the whole run.
    for progress in sorted([0, *rng.choices(range(len(query(calm, entries)) - 4), k=kills - 1)]):
        owner = query(rough, "select owner from evaltune_studies")
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None and not (
            rough.exists()
            and (not progress or query(rough, "select owner from evaltune_studies") != owner)
            and len(query(rough, entries)) >= progress
        ):
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.15))
        process.kill()
        status = process.wait()
        if status > 0 or query(rough, "select * from trials where state = 'RUNNING'"):
            raise RuntimeError(f"After {landed} kills, a resume failed or a trial was left running.")
        landed += status < 0
    subprocess.run(command, capture_output=True, check=True)
    return landed, outcome(calm), outcome(rough)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    start = shlex.split("puzzle-mcts --games 1800 --confirm-games 100 --confirm-effort quick --jobs 1")
    with tempfile.TemporaryDirectory() as folder:
        landed, calm, rough = stress(Path(folder), start, parser.parse_args().kills)
    print(
        f"{landed} kills. " + ", ".join(f"{key}: {'same' if calm[key] == rough[key] else 'DIFFERENT'}" for key in calm)
    )
    sys.exit(calm != rough)


if __name__ == "__main__":
    main()
