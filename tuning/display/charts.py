"""Plotly charts. They carry no template, because the dashboard stores a figure in pieces of 2 KB, a commit each."""

import html
from collections.abc import Sequence

import plotly.graph_objects as go

from tuning.display.paths import knob_path, strength_points, strength_title
from tuning.display.text import by_size, value_text
from tuning.judge.results import ScanPoint
from tuning.records.summary import StoredStudy

LINE, BAND, VERDICT = "#0072B2", "rgba(0,114,178,0.18)", "#D55E00"
PATHS_SHOWN, PATH_COLUMNS = 6, 2


def _layout(title: str, x_title: str = "", y_title: str = "") -> dict[str, object]:
    axes = {"xaxis": {"title": {"text": x_title}}, "yaxis": {"title": {"text": y_title}}}
    return {"template": "none", "title": {"text": title}, "margin": {"t": 60, "r": 20}, "showlegend": False, **axes}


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
    if study.judgements and not (last := study.judgements[-1]).verdict.too_few:
        label = {"name": "verdict", "mode": "markers+text", "text": ["verdict "], "textposition": "middle left"}
        traces.append(_error_bars([last.games], [last.verdict.interval], VERDICT) | label)
    return go.Figure(
        traces, _layout("Strength against games, with its 95% band", "Search games", strength_title(study))
    )


def paths_chart(study: StoredStudy) -> go.Figure:
    """Each knob on axes of its own."""
    moved = by_size(study.summary.knobs, study.settings.knob_schema)[:PATHS_SHOWN]
    layout = _layout("Each knob's path, for those that moved most")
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
        place = {"xref": f"x{axis} domain", "yref": f"y{axis} domain", "x": 0, "y": 1, "yanchor": "bottom"}
        titles.append({"text": html.escape(change.name), "showarrow": False, **place})
    return go.Figure(traces, layout | {"annotations": titles})


def scan_chart(knob: str, points: Sequence[ScanPoint], log: bool) -> go.Figure:
    knob = html.escape(knob)
    unit = "Score" if points[0].solo else "Elo"
    places = [
        html.escape(value_text(each.value)) if isinstance(each.value, str | bool) else each.value for each in points
    ]
    layout = _layout(f"Strength along {knob}, with 95% intervals", knob, f"{unit} against the base set")
    figure = go.Figure([_error_bars(places, [point.interval for point in points], LINE)], layout)
    return figure.update_xaxes(type="log") if log else figure
