"""Plotly charts. They carry no template, because the dashboard stores a figure in pieces of 2 KB, a commit each."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from tuning.judge.statistics import Z_95, elo
from tuning.report.text import measured, value_text
from tuning.study.settings import Settings

Stages = Sequence[Mapping[str, Any]]
POINTS_PER_STAGE = 10
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def new_figure(title: str, x_title: str, y_title: str) -> go.Figure:
    layout = {"template": "none", "title": {"text": title}, "margin": {"t": 50, "r": 20}, "colorway": COLOURS}
    return go.Figure(layout=layout | {"xaxis": {"title": {"text": x_title}}, "yaxis": {"title": {"text": y_title}}})


def error_bars(triples: Sequence[Sequence[float]], **options: Any) -> go.Scatter:
    """Each triple is a value and the two ends of its interval."""
    bars = {
        "array": [high - y for y, _, high in triples],
        "arrayminus": [y - low for y, low, _ in triples],
        "thickness": 1,
    }
    return go.Scatter(y=[y for y, _, _ in triples], error_y=bars, **options)


def pooled(points: Stages, settings: Settings) -> tuple[float, float, float]:
    """The centre's strength over some rounds, with a 95% interval."""
    samples = sum(point["samples"] for point in points)
    score = sum(point["score"] * point["samples"] for point in points) / samples
    if settings.solo:
        spread = sum((point["score"] - score) ** 2 for point in points) / max(1, len(points) - 1)
        reach, score = Z_95 * math.sqrt(spread / len(points)), -score if settings.minimise else score
        return score, score - reach, score + reach
    # Wilson's interval, which stays finite when a few games were all won.
    pull = Z_95**2 / samples
    middle = (score + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * score * (1 - score) + pull**2 / 4) / (1 + pull)
    return round(elo(middle), 1), round(elo(middle - reach), 1), round(elo(middle + reach), 1)


def strength_chart(settings: Settings, stages: Stages) -> go.Figure:
    figure = new_figure("Strength against games", "Search games", "Score" if settings.solo else "Elo against the pool")
    for index, stage in enumerate(stages):
        size = max(4, math.ceil(len(stage["path"]) / POINTS_PER_STAGE))
        groups = [stage["path"][at : at + size] for at in range(0, len(stage["path"]), size)]
        name = f"stage {index + 1}, {html.escape(stage['effort'])}"
        figure.add_trace(
            error_bars(
                [pooled(group, settings) for group in groups], x=[group[-1]["games"] for group in groups], name=name
            )
        )
    return figure.update_layout(showlegend=True)


def paths_chart(settings: Settings, stages: Stages) -> go.Figure:
    figure = new_figure("Each knob's path", "Round", "Move from the start, % of range")
    path = [point["values"] for stage in stages for point in stage["path"]]
    rounds = sorted({*range(0, len(path), max(1, len(path) // 30)), len(path) - 1}) if path else []
    for index, knob in enumerate(settings.searched_knobs):
        values = [settings.start[knob.name], *(path[at][index] for at in rounds)]
        places = [
            knob.choices.index(each) / (len(knob.choices) - 1) if knob.choices else knob.fraction(float(each))
            for each in values
        ]
        line = {"dash": DASHES[index // len(COLOURS) % len(DASHES)], "width": 1.5}
        moves = [round(100 * (place - places[0]), 1) for place in places]
        figure.add_scatter(x=[0, *(at + 1 for at in rounds)], y=moves, name=knob.name, mode="lines", line=line)
    return figure.update_layout(showlegend=True)


def scan_chart(knob: str, points: Stages, log: bool) -> go.Figure:
    unit = "Elo" if "elo" in points[0] else "Score"
    figure = new_figure(f"Strength along {knob}, with 95% intervals", knob, f"{unit} against the base set")
    values = [point["value"] for point in points]
    places = [html.escape(value_text(value)) if isinstance(value, str | bool) else value for value in values]
    figure.add_trace(error_bars(list(map(measured, points)), x=places))
    return figure.update_xaxes(type="log") if log else figure
