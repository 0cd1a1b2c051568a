"""Pages that need no network: a study's report, a scan, the dashboard's list, and a result in a notebook."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2

from params.formats import FORMATS
from tuning.display import text
from tuning.display.comparisons import crosstable, ratings_notes, ratings_rows
from tuning.display.drawing import interval_bars, knob_drawing, strength_drawing
from tuning.display.headline import headline
from tuning.display.lost_games import lost_games
from tuning.display.paths import knob_path, strength_title
from tuning.judge.results import Ratings, Scan
from tuning.records.commands import repeating_commands, typed_reference
from tuning.records.fitness import is_usable
from tuning.records.summary import KnobChange, StoredStudy
from tuning.store.database import Store
from tuning.store.leagues import LeagueRow, league_rows
from tuning.store.ownership import live_owner

TEMPLATES = Path(__file__).with_name("templates")
CHARTS_SHOWN = 12


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)


def _rendered(template: str, **facts: object) -> str:
    return _templates().get_template(template).render(text=text, **facts)


def _moved(study: StoredStudy) -> list[KnobChange]:
    """The most valuable first, where that has been measured; else the surest."""
    moved = text.by_size(study.summary.knobs, study.settings.knob_schema)
    ranking = [undoing.name for undoing in study.explanation.knobs] if study.explanation else []
    return sorted(moved, key=lambda change: ranking.index(change.name) if change.name in ranking else len(ranking))


def _of_study(study: StoredStudy) -> dict[str, object]:
    return {
        "summary": study.summary,
        "settings": study.settings,
        "moved": _moved(study),
        "strength": strength_drawing(study),
        "strength_title": strength_title(study),
    }


def notebook_html(study: StoredStudy) -> str:
    return _rendered("notebook.html", **_of_study(study))


def report_page(study: StoredStudy, store: Store, links: Sequence[tuple[str, str]] = ()) -> str:
    """The study must have been read whole. With `links`, by words and address, the page is being served."""
    settings, verdict = study.settings, study.verdict
    numbers = [change.name for change in _moved(study)[:CHARTS_SHOWN] if settings.knob_schema[change.name].numeric]
    return _rendered(
        "report.html",
        **_of_study(study),
        title=settings.name,
        target=Path(settings.target).name,
        links=links,
        refreshes=links and study.state in ("running", "queued"),
        headline=headline(study),
        values=FORMATS["json"](study.params, settings.knob_schema),
        export=text.export_command(study, store) if is_usable(study) else "",
        charts={name: knob_drawing(knob_path(study, name)) for name in numbers},
        charts_shown=CHARTS_SHOWN,
        explanation=study.explanation,
        population=crosstable(verdict.population) if verdict and verdict.population else [],
        stages=[[stage.effort, f"{stage.games - stage.games_before:,}"] for stage in study.stages],
        lost_games=lost_games(study, store),
        commands=repeating_commands(settings.model_copy(update={"target": typed_reference(settings.target)})),
    )


def scan_page(scan: Scan) -> str:
    points = text.in_order(scan.points)
    better = [point for point in points if point.result == "better"]
    best = max(better, key=lambda point: point.gain.middle, default=None)
    title = f"Strength along {scan.knob}"
    return _rendered("scan.html", title=title, scan=scan, points=points, bars=interval_bars(points), best=best)


def studies_page(studies: Sequence[StoredStudy], store: Store) -> str:
    listed = [(study, headline(study)) for study in studies]
    return _rendered(
        "studies.html", title="Studies", refreshes=True, store=store.label, studies=listed, leagues=league_rows(store)
    )


def league_page(row: LeagueRow) -> str:
    ratings = Ratings.model_validate_json(row.ratings) if row.ratings else None
    return _rendered(
        "league.html",
        title=row.name,
        refreshes=bool(live_owner(row)),
        ratings=ratings,
        rows=ratings_rows(ratings) if ratings else [],
        notes=ratings_notes(ratings) if ratings else [],
    )


def verdict_bar(studies: Sequence[StoredStudy]) -> str:
    return _rendered("bar.html", studies=[(study, headline(study)) for study in studies])
