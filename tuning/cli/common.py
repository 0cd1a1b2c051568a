"""Options that several commands share, and opening what they name."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from sim.contract import Player, Target
    from tuning.play.workers import Workers
    from tuning.store.database import Store

DEFAULT_STORAGE = "studies.db"
MAX_GAMES = 100_000_000

TargetName = Annotated[str, typer.Argument(metavar="TARGET", help="A built-in, such as puzzle-eval, or a tune.toml.")]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
GameName = Annotated[str, typer.Argument(metavar="GAME", help="puzzle or forest.")]
Storage = Annotated[str, typer.Option(envvar="TUNE_STORAGE", help="A path or an SQLAlchemy URL.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, help="Games at a time. [default: one a core]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")]
Effort = Annotated[str | None, typer.Option(help="The effort to play at. [default: that of the target's verdict]")]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Chooses the games.")]


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(lines))


@contextmanager
def opened_store(location: str) -> Iterator["Store"]:
    from tuning.store.database import Store

    with closing(Store(location)) as store:
        yield store


def new_workers(target: "Target", players: Iterable["Player"], jobs: int | None, scheduler: str | None) -> "Workers":
    from tuning.play.workers import Threads, default_jobs

    if scheduler:
        from tuning.play.cluster import Cluster

        return Cluster(target, scheduler)
    return Threads(target, jobs or default_jobs(target.deterministic and not any(player.command for player in players)))
