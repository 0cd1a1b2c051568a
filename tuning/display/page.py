"""`tune report`: one HTML file that needs no network. A notebook shows its first part."""

import shlex
from dataclasses import asdict
from functools import cache
from pathlib import Path

import jinja2

from sim.contract import Frame, Player
from sim.games import GAME_OF
from sim.registry import load_target
from tuning.display import text
from tuning.display.drawing import knob_drawing, strength_drawing
from tuning.display.paths import knob_path, strength_title
from tuning.playing.seeds import SeedStream
from tuning.records.commands import can_be_typed, set_text
from tuning.records.summary import StoredStudy

CHARTS_SHOWN = 60


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)


def _game_to_show(study: StoredStudy) -> list[Frame]:
    settings = study.settings
    if settings.target not in GAME_OF:
        return []
    target = load_target(settings.target)
    players = [Player(target.schema.defaults() | values) for values in (study.params, settings.start)]
    seed = int(SeedStream("verdict", settings.choices.seed).take(1)[0])
    return target.showcase(players, settings.attempts[-1].verdict_effort, seed)


def _replays(study: StoredStudy) -> list[tuple[str, str]]:
    """The starts on which the tuned values lost to the starting ones, each with the command that plays it again."""
    settings, verdict = study.settings, study.summary.verdict
    if not verdict or not can_be_typed(settings):
        return []
    seated = [study.params, *[settings.start] * (settings.seats - 1)]
    seats = [word for values in seated for word in ("--seat", set_text(settings, values))]
    command = ["tune", "play", settings.target, *settings.target_options, "--effort", verdict.effort]
    return [(loss.name, shlex.join([*command, "--seed", str(loss.seed), *seats])) for loss in verdict.losses or []]


def _rendered(template: str, study: StoredStudy, **more: object) -> str:
    moved = text.by_size(study.summary.knobs, study.settings.knob_schema)
    common = {"summary": study.summary, "settings": study.settings, "text": text, "moved": moved}
    return (
        _templates()
        .get_template(template)
        .render(**common, **more, strength=strength_drawing(study), strength_title=strength_title(study))
    )


def notebook_html(study: StoredStudy) -> str:
    return _rendered("notebook.html", study)


def report_page(study: StoredStudy) -> str:
    moved = text.by_size(study.summary.knobs, study.settings.knob_schema)
    return _rendered(
        "page.html",
        study,
        charts={change.name: knob_drawing(knob_path(study, change.name)) for change in moved[:CHARTS_SHOWN]},
        explanation=study.explanation,
        stages=study.stages,
        replays=_replays(study),
        frames=list(map(asdict, _game_to_show(study))),
    )
