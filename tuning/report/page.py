"""`tune report`: one HTML file that needs no network."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2

from sim.contract import Player
from sim.registry import GAME_OF, load_target
from tuning.play.seeds import SeedStream
from tuning.report import charts, text
from tuning.store.database import Store
from tuning.study.settings import Settings
from tuning.study.summary import Summary, settings_of, stages_of, summary_of


def _game_to_show(settings: Settings, summary: Summary) -> list[dict[str, Any]]:
    if settings.target not in GAME_OF:
        return []
    target = load_target(settings.target)
    players = [Player(target.schema.defaults() | values) for values in (summary["params"], settings.start)]
    seed = int(SeedStream("verdict", settings.choices.seed).take(1)[0])
    return [asdict(frame) for frame in target.showcase(players, settings.attempts[-1].verdict_effort, seed)]


def _stage_rows(settings: Settings, stages: charts.Stages) -> list[list[str]]:
    rows, games, trials = [], 0, 0
    for stage in stages:
        strength = ""
        if late := stage["path"][len(stage["path"]) // 2 :]:
            key = "mean" if settings.solo else "elo"
            strength = text.interval(
                dict(zip((key, f"{key}_low", f"{key}_high"), charts.pooled(late, settings), strict=True))
            )
        rows.append([stage["effort"], f"{stage['games'] - games:,}", f"{stage['trials'] - trials:,}", strength])
        games, trials = stage["games"], stage["trials"]
    return rows


def report_page(store: Store, name: str) -> str:
    settings, summary = settings_of(store, name), summary_of(store, name)
    stages = stages_of(store, settings)
    options = {"full_html": False, "config": {"displayModeBar": False}}
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    return environment.get_template("page.html").render(
        summary=summary,
        text=text,
        unit="score" if settings.solo else "Elo",
        help={knob["name"]: knob["help"] for knob in summary["knobs"]},
        stages=_stage_rows(settings, stages),
        strength=charts.strength_chart(settings, stages).to_html(
            include_plotlyjs=True, div_id="strength", default_height=380, **options
        ),
        paths=charts.paths_chart(settings, stages).to_html(
            include_plotlyjs=False, div_id="paths", default_height=560, **options
        ),
        frames=_game_to_show(settings, summary),
    )
