"""How busy the jobs are kept, and what a game costs beyond its own time.

python -m benchmarks.load [CASE ...] [--beside "PATH/TO/OTHER/tune"]
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.running import TUNE, seconds_for

TIMED = """import random, time
def play(seats, seed):
    luck, began = random.Random(seed), time.time()
    {wait}
    open("busy.log", "a").write(f"{{began}} {{time.time()}} {{seed}}\\n")
    return [luck.gauss(0, 1) - (seat["k0"] - 0.7) ** 2 for seat in seats]
"""
TRIVIAL = "def play(seats, seed):\n    return [seats[0]['k0'] + seed % 7, seats[1]['k0'] + seed % 5]\n"
BATCHED = (
    "import numpy\ndef play(seats, seed):\n    return numpy.column_stack([seats[0]['k0'] + seed % 7, seats[1]['k0'] "
    "+ seed % 5])\n"
)
TRIVIAL_SERVER = """#include <iostream>
#include <string>
int main() {
    std::ios::sync_with_stdio(false);
    for (std::string line; std::getline(std::cin, line);)
        std::cout << '[' << line.size() % 3 << ", 1]" << std::endl;
}
"""
# By case: how a game waits, then the knobs, the jobs and the budget.
BUSY = {
    "64-jobs": ("time.sleep(luck.uniform(0.8, 1.2))", 1, 64, "--games=2000"),
    "slow-tail": ("time.sleep(min(2, 0.01 * luck.paretovariate(0.8)))", 1, 8, "--games=2000"),
    "300-knobs": ("time.sleep(0.005)", 300, 2, "--time=20s"),
}


def _study(
    tune: list[str],
    folder: Path,
    game: str,
    knobs: int,
    options: list[str],
    match: str = "",
    kind: str = 'python = "game.py:play"',
) -> float:
    params = "".join(f"k{index} = {{ default = 0.3, min = 0.0, max = 1.0 }}\n" for index in range(knobs))
    (folder / "tune.toml").write_text(f"[params]\n{params}[match]\n{kind}\n{match}")
    (folder / "game.py").write_text(game)
    with tempfile.TemporaryDirectory() as store:
        command = [*tune, "start", str(folder), "--confirm-games=2", f"--storage={store}/s.db", *options]
        return seconds_for(lambda: subprocess.run(command, capture_output=True, check=True))


def busy(folder: Path, wait: str, knobs: int, jobs: int, budget: str) -> str:
    whole = _study(TUNE, folder, TIMED.format(wait=wait), knobs, [budget, f"--jobs={jobs}"])
    log = np.loadtxt(folder / "busy.log")
    begins, ends, _ = log[log[:, 2] < 2**30].T
    span = ends.max() - begins.min()
    return (
        f"{(ends - begins).sum() / span / jobs:.0%} busy over a search of {span:.0f} s, in a command of {whole:.0f} s"
    )


def microseconds(tune: list[str], folder: Path, game: str, games: int, match: str = "") -> float:
    """The time that more games add, so without what any study costs."""
    few, many = (
        _study(tune, folder, game, 30, [f"--games={count}", "--jobs=1"], match) for count in (games, 5 * games)
    )
    return 1e6 * (many - few) / (4 * games)


def server(folder: Path, knobs: int, games: int = 400_000) -> str:
    """The whole command, against a loop that only encodes, exchanges and parses such lines."""
    subprocess.run(["g++", "-O2", "-xc++", "-", "-o", folder / "server"], input=TRIVIAL_SERVER, text=True, check=True)
    whole = _study(TUNE, folder, "", knobs, [f"--games={games}", "--jobs=1"], kind='server = "./server"')
    seats = [{f"k{index}": value for index, value in enumerate(row)} for row in np.random.random((2, knobs)).tolist()]

    def bare_loop() -> None:
        with subprocess.Popen([folder / "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
            assert program.stdin and program.stdout
            for seed in range(games):
                program.stdin.write(json.dumps({"seed": seed, "seats": seats}).encode() + b"\n")
                program.stdin.flush()
                json.loads(program.stdout.readline())

    bare = seconds_for(bare_loop)
    return f"{games / whole:,.0f} games a second, and a bare loop {games / bare:,.0f}: a ratio of {bare / whole:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*BUSY, "server", "overhead"])
    parser.add_argument("--beside", help="another evaltune, to measure in the same run")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as name:
            if case in BUSY:
                print(f"{case}: {busy(Path(name), *BUSY[case])}", flush=True)
                continue
            if case == "server":
                for knobs in (2, 30):
                    print(f"A server with {knobs} knobs: {server(Path(name), knobs)}", flush=True)
                continue
            print(f"A plain function: {microseconds(TUNE, Path(name), TRIVIAL, 100_000):.1f} µs a game", flush=True)
            print(
                f"A batched one: {microseconds(TUNE, Path(name), BATCHED, 400_000, 'batched = true'):.1f} µs",
                flush=True,
            )
            if options.beside:
                print(f"Beside it: {microseconds(shlex.split(options.beside), Path(name), TRIVIAL, 50_000):.1f} µs")


if __name__ == "__main__":
    main()
