"""Plotly charts. They carry no template, because the dashboard stores a figure in pieces of 2 KB, a commit each."""

import html
import textwrap
from collections.abc import Sequence

import plotly.graph_objects as go

from tuning.display.paths import knob_path, strength_points, strength_title
from tuning.display.text import by_size, interval, value_text
from tuning.records.summary import StoredStudy

LINE, BAND, VERDICT = "#2f8fd0", "rgba(47,143,208,0.22)", "#e07020"
INK, CLEAR = "#7f8794", "rgba(0,0,0,0)"
AXIS: dict[str, object] = {"gridcolor": "rgba(128,128,128,0.2)", "zerolinecolor": INK}
TITLE_WIDTH = 36
PATHS_SHOWN, PATH_COLUMNS = 6, 2


def _layout(title: str, x_title: str = "", y_title: str = "") -> dict[str, object]:
    """See-through and grey, to suit a light page and a dark one. Titles are in short lines, to suit a phone."""
    lines = "<br>".join(map(html.escape, textwrap.wrap(title, TITLE_WIDTH)))
    return {
        "template": "none",
        "title": {"text": lines, "x": 0.02, "y": 0.95, "yanchor": "top", "font": {"size": 14}},
        "margin": {"t": 95, "r": 20, "l": 60},
        "showlegend": False,
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"color": INK},
        "xaxis": AXIS | {"title": {"text": x_title}},
        "yaxis": AXIS | {"title": {"text": y_title}},
    }


def _short(numbers: Sequence[float]) -> list[float]:
    return [float(f"{number:.5g}") for number in numbers]


def _error_bars(x: Sequence[object], triples: Sequence[Sequence[float]], colour: str) -> dict[str, object]:
    above = [high - y for y, _, high in triples]
    below = [y - low for y, low, _ in triples]
    bars = {"array": above, "arrayminus": below, "thickness": 1, "color": colour}
    return {"x": list(x), "y": [y for y, _, _ in triples], "error_y": bars, "marker": {"color": colour}}


def strength_chart(study: StoredStudy) -> go.Figure:
    games, intervals = strength_points(study)
    middle, low, high = (_short([each[part] for each in intervals]) for part in range(3))
    band = {"fill": "toself", "fillcolor": BAND, "line": {"width": 0}, "mode": "lines", "hoverinfo": "skip"}
    traces = [
        {"x": games + games[::-1], "y": high + low[::-1], **band},
        {"x": games, "y": middle, "mode": "lines", "line": {"color": LINE}, "name": "running estimate"},
    ]
    title = "Strength against games"
    if strength := study.summary.strength:
        title += f". Running estimate at {strength.effort}: {interval(strength, brief=True)}"
    if (verdict := study.verdict) and not verdict.too_few:
        words = [html.escape(f"verdict, at {verdict.effort} ")]
        label = {"name": "verdict", "mode": "markers+text", "text": words, "textposition": "middle left"}
        traces.append(_error_bars([study.judgements[-1].games], [verdict.interval], VERDICT) | label)
        title = f"Strength against games. Verdict: {verdict.result}, {interval(verdict, brief=True)}"
    effort = f", at {html.escape(study.stages[-1].effort)}" if study.stages else ""
    return go.Figure(traces, _layout(title, f"Search games{effort}", strength_title(study)))


def paths_chart(study: StoredStudy) -> go.Figure:
    """Each knob on axes of its own."""
    moved = by_size(study.summary.knobs, study.settings.knob_schema)[:PATHS_SHOWN]
    layout = _layout(f"Each knob's path: the {len(moved)} of {len(study.summary.knobs)} that moved most")
    layout["grid"] = {
        "rows": PATHS_SHOWN // PATH_COLUMNS,
        "columns": PATH_COLUMNS,
        "pattern": "independent",
        "ygap": 0.55,
    }
    traces, titles = [], []
    for number, change in enumerate(moved, 1):
        path = knob_path(study, change.name)
        axis = str(number) * (number > 1)
        values = (
            _short(path.values)
            if path.knob.numeric
            else [html.escape(value_text(path.knob.decoded(each))) for each in path.values]
        )
        style = {"mode": "lines", "line": {"color": LINE}, "name": html.escape(change.name)}
        traces.append({"x": path.games, "y": values, "xaxis": f"x{axis}", "yaxis": f"y{axis}", **style})
        layout |= {f"xaxis{axis}": AXIS, f"yaxis{axis}": AXIS}
        place = {"xref": f"x{axis} domain", "yref": f"y{axis} domain", "x": 0, "y": 1, "yanchor": "bottom"}
        titles.append({"text": html.escape(change.name), "showarrow": False, **place})
    return go.Figure(traces, layout | {"annotations": titles})
