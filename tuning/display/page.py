"""Pages that need no network: a study's report, a scan, the dashboard's list, and a result in a notebook.

They are made from what is stored, so none waits for a compiler or a game.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import jinja2

from params.errors import InputError
from params.files import from_here
from params.formats import FORMATS
from params.marks.source import MarkedSource, name_as_among
from params.schema import Values
from sim.process.system import system
from tuning.display import measurements, studies, text
from tuning.display.drawing import Chart, curve_drawing, interval_bars, strength_drawing
from tuning.display.studies import target_name
from tuning.judge.results import Loss, Ratings, Scan, Verdict
from tuning.playing.faults import play_words
from tuning.records.commands import can_be_typed, repeating_commands, set_text, typed_reference
from tuning.records.journal import KnobCurve, LostGames, lost_games_key
from tuning.records.settings import Settings
from tuning.records.summary import KnobChange, StoredStudy, is_usable
from tuning.store.database import Store
from tuning.store.leagues import LeagueRow, league_rows
from tuning.store.ownership import live_owner

NEAR_TOP = 0.1  # of a curve's height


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
    return f"On {loss.name}: {text.loss_text(verdict, loss)}" + ("" if loss.failed else " against the starting values")


def _repeat(settings: Settings, seats: list[Values], effort: str, seed: int) -> str:
    """With the values written out, so that it needs no store, and plays the same game after an extension."""
    if not can_be_typed(settings):
        return f"{settings.target.rpartition(':')[2]}({seats!r}, {seed})"
    sets = [set_text(settings, values) for values in seats]
    words = play_words(typed_reference(settings.target), settings.target_options, effort, seed, sets)
    return system.joined(["tune", *words, "--log", "game.txt"])


@dataclass(frozen=True)
class ShownCurve:
    change: KnobChange
    effect: str
    finding: str
    chart: Chart


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)


def _rendered(template: str, **facts: object) -> str:
    return _templates().get_template(template).render(text=text, studies=studies, measurements=measurements, **facts)


def _finding(curve: KnobCurve, change: KnobChange, minimise: bool) -> str:
    if curve.effect == "flat":
        return "Flat: every value here is about as good."
    if curve.effect == "too few games to say":
        return "Needs more games."
    gains = [-each.middle if minimise else each.middle for each in curve.intervals]
    best = curve.values[gains.index(max(gains))]
    at_result = dict(zip(curve.values, gains, strict=True)).get(change.value, min(gains))
    if max(gains) - at_result > NEAR_TOP * (max(gains) - min(gains)):
        return f"Matters, and looks best at {text.value_text(best)}."
    if change.at_bound:
        return "Matters, and has reached its bound."
    return f"Matters, and is at its {'lowest' if minimise else 'top'}."


def _curves(study: StoredStudy) -> list[ShownCurve]:
    changes = {change.name: change for change in study.summary.knobs}
    return [
        ShownCurve(
            changes[curve.name],
            curve.effect,
            _finding(curve, changes[curve.name], study.settings.minimise),
            curve_drawing(curve, study.settings, changes[curve.name].value),
        )
        for curve in studies.by_importance(study)
    ]


def _changed_lines(study: StoredStudy) -> dict[str, str]:
    """By place: the lines of marked source with the result in them. None if the source is not here as it was."""
    settings = study.settings
    changes = {name: value for name, value in study.params.items() if value != settings.defaults.get(name)}
    if study.changed_files:
        return {}
    lines: dict[str, str] = {}
    try:
        for path in map(Path, settings.sources):
            source = MarkedSource(path, needs_marks=False)
            name_as_among(source, settings.start)
            lines |= {f"{from_here(path)}:{number}": line for number, line in source.lines_with(changes).items()}
    except (InputError, OSError):
        return {}
    return lines


def _of_study(study: StoredStudy) -> dict[str, object]:
    return {
        "summary": study.summary,
        "settings": study.settings,
        "headline": studies.headline(study),
        "curves": _curves(study),
        "moved": studies.by_size(study.summary.knobs, study.settings.knob_schema),
    }


def notebook_html(study: StoredStudy) -> str:
    return _rendered("notebook.html", **_of_study(study))


def report_page(study: StoredStudy, store: Store, is_served: bool = False) -> str:
    """The study must have been read whole."""
    settings, verdict = study.settings, study.verdict
    return _rendered(
        "report.html",
        **_of_study(study),
        title=settings.name,
        target=Path(settings.target).name,
        is_served=is_served,
        strength=strength_drawing(study),
        lines=_changed_lines(study),
        values=FORMATS["json"](study.params, settings.knob_schema),
        export=studies.export_command(study, store) if is_usable(study) else "",
        explanation=study.explanation,
        population=measurements.crosstable(verdict.population) if verdict and verdict.population else [],
        stages=[[stage.effort, f"{stage.games - stage.games_before:,}"] for stage in study.stages],
        lost_games=lost_games(study),
        commands=repeating_commands(settings.model_copy(update={"target": typed_reference(settings.target)})),
    )


def scan_page(scan: Scan) -> str:
    points = measurements.in_order(scan.points)
    title = f"Strength along {scan.knob}"
    return _rendered("scan.html", title=title, scan=scan, points=points, bars=interval_bars(points))


def studies_page(stored: Sequence[StoredStudy], store: Store) -> str:
    listed = [(study, studies.headline(study), target_name(study.settings)) for study in stored]
    return _rendered(
        "studies.html", title="Studies", is_served=True, store=store.label, listed=listed, leagues=league_rows(store)
    )


def league_page(row: LeagueRow) -> str:
    ratings = Ratings.model_validate_json(row.ratings) if row.ratings else None
    return _rendered(
        "league.html",
        title=row.name,
        is_served=True,
        is_playing=bool(live_owner(row)),
        ratings=ratings,
        rows=measurements.ratings_rows(ratings) if ratings else [],
        notes=measurements.ratings_notes(ratings) if ratings else [],
    )


def error_page(message: str) -> str:
    return _rendered("error.html", title="Not here", is_served=True, message=message)
