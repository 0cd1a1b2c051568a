"""What it costs to spread games out: over two cores, over other programs, and over Dask.

python -m benchmarks.overhead
"""

import logging
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from distributed import LocalCluster

from benchmarks.running import quiet_arena, seconds_for
from sim.contract import Player, Target
from sim.registry import load_target
from tuning.playing.cluster import Cluster
from tuning.playing.matches import Match
from tuning.playing.workers import Threads, Workers

ROUNDS = 3
TRIVIAL = """
    name = "trivial"
    [params]
    x = {{ default = 1, min = 0, max = 2 }}
    [match]
    referee = "sh referee.sh {{p1}} {{p2}} {{seed}}"
    [bot]
    command = "true"
    params = "{passing}"
"""


def games_per_second(target: Target, effort: str, games: int, *pools: Workers) -> list[float]:
    """The median for each pool, which take turns at the same games."""
    player = Player(target.schema.defaults())
    match, arenas = Match(player, player, effort, np.arange(games)), [quiet_arena(target, pool) for pool in pools]
    for arena in arenas:
        arena.prepare()
        played = arena.play([match.part(0, games // 10)])[0].games * 10
    timings = [[seconds_for(partial(arena.play, [match])) for arena in arenas] for _ in range(ROUNDS)]
    return (played / np.median(timings, axis=0)).tolist()


def main() -> None:
    puzzle = load_target("puzzle-eval")
    one, two = games_per_second(puzzle, "contest", 120, Threads(puzzle, 1), Threads(puzzle, 2))
    print(f"Two cores play {two / one:.2f} times the games of one ({two:.1f} and {one:.1f} a second).", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "referee.sh").write_text("$1; $2; echo 1; echo 0")
        for passing in ("env", "args", "file"):
            Path(folder, "tune.toml").write_text(TRIVIAL.format(passing=passing))
            trivial = load_target(folder)
            (rate,) = games_per_second(trivial, "default", 100, Threads(trivial, 1))
            print(f"A game of trivial programs, with parameters by {passing}, takes {1000 / rate:.1f} ms.", flush=True)

    loopback = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL
    )
    with loopback, closing(Cluster(puzzle, loopback.scheduler_address, 0, print)) as cluster:
        local, remote = games_per_second(puzzle, "contest", 400, Threads(puzzle, 2), cluster)
    print(f"Two Dask workers take {local / remote - 1:+.1%} longer than two threads, in batches of a second.")


if __name__ == "__main__":
    main()
