"""Chess, beside the tools that its people use. TUNE_TOML names an engine and a book.

    python -m benchmarks.engines speed TUNE_TOML --fastchess PATH [--nodes 1000] [--games 200]
    python -m benchmarks.engines search TUNE_TOML [--by mirrored,SPSA] [--games 10000] [--seeds 0,1,2]

`speed` needs a book in EPD. `search` starts from the file's defaults.
"""

import argparse
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import chess.pgn
import psutil
import tomlkit

from benchmarks.rivals import Problem, spsa
from benchmarks.running import TUNE, quiet_arena
from benchmarks.samplers import mirrored
from params.files import read_toml
from params.schema import as_text
from sim.config import parsed_config
from sim.contract import Player
from sim.referees.chess.keys import ChessKeys
from sim.registry import load_target
from tuning.display.text import interval
from tuning.judge.comparison import Comparing

OPENBENCH_C_END, OPENBENCH_R_END, OPENBENCH_PAIRS = 1 / 20, 0.002, 8  # of the range; its rate; pairs a step
JUDGING_GAMES = 1500


def _cpu_seconds(commands: Sequence[Sequence[str]], folder: Path) -> list[float]:
    """Of each command with all its descendants. They run side by side, so a noisy machine slows both alike."""
    quiet = subprocess.DEVNULL
    running = [psutil.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) for command in commands]
    used: list[dict[int, float]] = [{} for _ in running]
    while [root for root in running if root.poll() is None]:
        for root, seconds in zip(running, used, strict=True):
            with suppress(psutil.Error):
                for process in (root, *root.children(recursive=True)):
                    seconds[process.pid] = sum(process.cpu_times()[:2])
        time.sleep(0.1)
    if any(root.returncode for root in running):
        raise RuntimeError(f"One of these failed: {commands}")
    return [sum(seconds.values()) for seconds in used]


def _games_in(path: Path) -> list[tuple[str, list[str], str]]:
    with path.open() as file:
        games = iter(lambda: chess.pgn.read_game(file), None)
        return sorted(
            (game.board().epd(), list(map(str, game.mainline_moves())), game.headers["Result"]) for game in games
        )


def speed(file: Path, fastchess: str, nodes: int, games: int, jobs: int) -> None:
    """The engine plays itself on the first openings of the book, each with both colours."""
    config, document = parsed_config(read_toml(file), [ChessKeys]), tomlkit.parse(file.read_text())
    match, engine = config.match, shlex.split(config.bot.command or "")[0]
    assert isinstance(match, ChessKeys)
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), (file.parent / (match.openings or "")).read_text().splitlines()[: games // 2]
        (folder / "book.epd").write_text("\n".join(lines))
        document["match"].update(openings="book.epd", limit=f"nodes={nodes}", pgn="ours.pgn")
        (folder / "tune.toml").write_text(tomlkit.dumps(document))
        options = config.bot.options | config.knob_schema().defaults()
        theirs = [fastchess, *(word for side in "ab" for word in ("-engine", f"cmd={engine}", f"name={side}"))]
        theirs += ["-each", f"nodes={nodes}", *(f"option.{key}={as_text(value)}" for key, value in options.items())]
        theirs += ["-openings", "file=book.epd", "format=epd", "-rounds", str(len(lines)), "-repeat"]
        theirs += ["-concurrency", str(jobs), "-pgnout", "file=theirs.pgn"]
        for flag, rule in (("-draw", match.draw), ("-resign", match.resign)):
            theirs += [flag, *(f"{key}={as_text(value)}" for key, value in rule)] if rule else []
        ours = [*TUNE, "compare", ".", "default", "default", f"--games={2 * len(lines)}", f"--jobs={jobs}"]
        own, other = (2 * len(lines) / seconds for seconds in _cpu_seconds([ours, theirs], folder))
        played = [_games_in(folder / f"{side}.pgn") for side in ("ours", "theirs")]
    print(f"At {nodes:,} nodes: {own:.2f} games a CPU-second, and fastchess {other:.2f}: a ratio of {own / other:.2f}.")
    same = sum(mine == its for mine, its in zip(*played, strict=True))
    print(f"{same} of {len(played[0])} games have the same moves and result.")


def search(file: Path, family: str, games: int, seed: int) -> None:
    with closing(load_target(str(file))) as target:
        problem = Problem(target, games, seed)
        if family == "SPSA":
            found = spsa(OPENBENCH_C_END, OPENBENCH_R_END, problem, problem.samples // OPENBENCH_PAIRS)
        else:
            found = mirrored(problem, games, seed)
        players = Player(found), Player(problem.start)
        gain = Comparing(quiet_arena(target), players, target.efforts.names[0], JUDGING_GAMES, seed).result()
    print(f"{family}, seed {seed}: {interval(gain)}. {found}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "search"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--fastchess", default="fastchess")
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--games", type=int)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--by", default="mirrored,SPSA")
    parser.add_argument("--seeds", default="0,1,2")
    options = parser.parse_args()
    if options.what == "speed":
        return speed(options.file, options.fastchess, options.nodes, options.games or 200, options.jobs)
    for seed in map(int, options.seeds.split(",")):
        for family in options.by.split(","):
            search(options.file, family, options.games or 10_000, seed)


if __name__ == "__main__":
    main()
