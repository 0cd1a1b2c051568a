"""The games that a verdict lost, for its report."""

from dataclasses import asdict, dataclass

from params.schema import Values
from sim.process.system import system
from tuning.display import text
from tuning.judge.results import Loss, Verdict
from tuning.playing.faults import play_words
from tuning.records.commands import can_be_typed, set_text, typed_reference
from tuning.records.journal import LostGames, lost_games_key
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy


@dataclass(frozen=True)
class LostGame:
    title: str
    repeat: str  # a command, or the call of a function
    log: str
    frames: list[dict[str, object]]


def lost_games(study: StoredStudy) -> list[LostGame]:
    """The study must have been read whole."""
    verdict, settings = study.verdict, study.settings
    if not verdict or study.state == "running":
        return []
    kept = study.journal.read(lost_games_key(len(study.judgements))) or LostGames(logs={})
    return [
        LostGame(
            _title(verdict, loss),
            _repeat(settings, loss.seating(study.params, settings.start, settings.seats), verdict.effort, loss.seed),
            kept.logs.get(loss.seed, ""),
            list(map(asdict, kept.frames.get(loss.seed, []))),
        )
        for loss in verdict.losses or []
    ]


def _title(verdict: Verdict, loss: Loss) -> str:
    if not verdict.solo:
        return f"On {loss.name}, as player {loss.seat + 1}" + (", it failed" if loss.failed else "")
    return f"On {loss.name}: {text.loss_text(verdict, loss)}" + ("" if loss.failed else " against the start's score")


def _repeat(settings: Settings, seats: list[Values], effort: str, seed: int) -> str:
    """With the values written out, so that it needs no store, and plays the same game after an extension."""
    if not can_be_typed(settings):
        return f"{settings.target.rpartition(':')[2]}({seats!r}, {seed})"
    sets = [set_text(settings, values) for values in seats]
    words = play_words(typed_reference(settings.target), settings.target_options, effort, seed, sets)
    return system.joined(["tune", *words, "--log", "game.txt"])
