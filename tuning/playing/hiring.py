"""Where a command's games are played."""

from collections.abc import Callable, Sequence

from sim.contract import Player, Target
from tuning.playing.cluster import Cluster
from tuning.playing.workers import Threads, Workers, default_jobs


def new_workers(
    target: Target, players: Sequence[Player], jobs: int | None, scheduler: str | None, warn: Callable[[str], None]
) -> Workers:
    watches_clock = not target.deterministic or any(player.command for player in players)
    if scheduler:
        return Cluster(target, scheduler, int(watches_clock), warn)
    return Threads(target, jobs or default_jobs(not watches_clock))
