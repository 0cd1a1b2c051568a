"""The games that a verdict lost, for its report."""

from dataclasses import asdict, dataclass
from functools import lru_cache

from params.schema import Value
from sim.contract import Frame, Player
from sim.games import GAME_OF
from sim.registry import load_target
from tuning.display import text
from tuning.judge.results import Loss, Verdict
from tuning.playing.faults import play_words
from tuning.records.commands import can_be_typed, set_text, typed_reference
from tuning.records.journal import lost_games_key
from tuning.records.summary import StoredStudy
from tuning.store.database import Store

GAMES_DRAWN = 2  # each is played again for the page
GAMES_REMEMBERED = 16  # by the dashboard, which makes its pages anew for each visit


@dataclass(frozen=True)
class LostGame:
    title: str
    command: str
    log: str
    frames: list[dict[str, object]]


def lost_games(study: StoredStudy, store: Store) -> list[LostGame]:
    """The study must have been read whole."""
    verdict = study.verdict
    if not verdict or study.state == "running":
        return []
    kept = study.journal.read(lost_games_key(len(study.judgements)))
    return [
        LostGame(
            _title(verdict, loss),
            _command(study, verdict, loss, store),
            kept.logs.get(loss.seed, "") if kept else "",
            list(map(asdict, _frames(study, verdict, loss))) if place < GAMES_DRAWN else [],
        )
        for place, loss in enumerate(verdict.losses or [])
    ]


def _title(verdict: Verdict, loss: Loss) -> str:
    if verdict.solo:
        return f"On {loss.name}: {text.loss_text(verdict, loss)}" + " against the start's score" * (not loss.failed)
    return f"On {loss.name}, as player {loss.seat + 1}" + ", it failed" * bool(loss.failed)


def _command(study: StoredStudy, verdict: Verdict, loss: Loss, store: Store) -> str:
    settings = study.settings
    if not can_be_typed(settings):
        return ""
    start = set_text(settings, settings.start)
    seats = loss.seating(settings.name, start, settings.seats)
    words = play_words(typed_reference(settings.target), settings.target_options, verdict.effort, loss.seed, seats)
    return store.command(*words, "--log", "game.txt")


def _frames(study: StoredStudy, verdict: Verdict, loss: Loss) -> list[Frame]:
    settings = study.settings
    if settings.target not in GAME_OF or settings.solo:
        return []
    target = load_target(settings.target)
    if target.fingerprint(settings.start)["programs"] != settings.fingerprint.get("programs"):
        return []  # the bot has changed, so it would be another game
    sets = loss.seating(study.params, settings.start, settings.seats)
    return _played_again(settings.target, tuple(tuple(values.items()) for values in sets), verdict.effort, loss.seed)


@lru_cache(maxsize=GAMES_REMEMBERED)
def _played_again(name: str, sets: tuple[tuple[tuple[str, Value], ...], ...], effort: str, seed: int) -> list[Frame]:
    target = load_target(name)
    return target.showcase([Player(target.schema.defaults() | dict(values)) for values in sets], effort, seed)
