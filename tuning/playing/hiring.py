"""Where a command's games are played."""

from collections.abc import Callable, Sequence

from sim.contract import Player, Target
from tuning.playing.cluster import Cluster
from tuning.playing.workers import Threads, Workers, default_jobs


def new_workers(
    target: Target, players: Sequence[Player], jobs: int | None, scheduler: str | None, warn: Callable[[str], None]
) -> Workers:
    watches_clock = not target.deterministic or not all(player.is_a_set for player in players)
    needs_spare_core = watches_clock and not target.bears_load
    if scheduler:
        return Cluster(target, scheduler, int(needs_spare_core), warn)
    return Threads(target, jobs or max(1, default_jobs(needs_spare_core) // target.cores_per_game))
