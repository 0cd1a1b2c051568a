"""Figures, matches and tables in words, for the terminal and the pages alike."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

from params.errors import printable
from params.schema import Knob, Schema, Value, as_text
from tuning.judge.results import Loss, MatchResult, Measure
from tuning.judge.statistics import OFF_THE_SCALE

Rows = Sequence[Sequence[str]]


def value_text(value: Value) -> str:
    return f"{value:.12g}" if isinstance(value, float) else as_text(value)


def some_of(names: Sequence[str], most: int) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def amount(measure: Measure, number: float) -> str:
    if measure.relative:
        return f"{number:+z.2%}"
    return _score_text(number) if measure.solo else f"{number:+z.0f}"


def _score_text(number: float) -> str:
    """With its sign, and with no exponent unless it is vast or tiny."""
    return f"{number:+,.0f}" if 1e4 <= abs(float(f"{number:.4g}")) < 1e15 else f"{number:+z.4g}"


def has_figure(measure: Measure) -> bool:
    """An interval that spans much of the scale, and does not even tell the sign, says nothing."""
    _, low, high = measure.interval
    boundless = not measure.solo and low < 0 < high and high - low > OFF_THE_SCALE
    return not (boundless or (isinstance(measure, MatchResult) and measure.too_few))


def interval(measure: Measure, brief: bool = False) -> str:
    if not has_figure(measure):
        return "too few games for a figure"
    middle, low, high = (amount(measure, number) for number in measure.interval)
    unit = "in the score" if measure.solo else "Elo"
    direction = "; lower is better" if measure.minimise else ""
    if not measure.solo and (top := measure.interval.high > OFF_THE_SCALE) != (measure.interval.low < -OFF_THE_SCALE):
        return f"{low} Elo or more (at 95%)" if top else f"{high} Elo or less (at 95%)"
    return f"{middle} {unit} ({'' if brief else '95% interval '}{low} to {high}{direction})"


def standing(elo: float) -> str:
    return "won all" if elo > OFF_THE_SCALE else "lost all" if elo < -OFF_THE_SCALE else f"{elo:+z.0f}"


def match_headline(match: MatchResult) -> str:
    if not match.games:
        return "nothing changed"
    return f"{match.result}: {interval(match)}" + (f" against {match.against}" if match.against else "")


def match_sentence(match: MatchResult) -> str:
    if not match.games:
        return "nothing changed. The games showed no reason to move a knob, so there was no match to play."
    note = f" Note, {match.note}." if match.note else ""
    return f"{match_headline(match)}, over {match.games:,} games at effort {match.effort}.{note}"


def tally(match: MatchResult) -> str:
    counts = {"win": match.wins, "draw": match.draws, "defeat": match.defeats}
    return ", ".join(
        f"{count:,} {word}{'' if count == 1 else 's'}" for word, count in counts.items() if count is not None
    )


def loss_text(match: MatchResult, loss: Loss) -> str:
    return "failed" if loss.failed else amount(match, loss.lead)


def starts_line(match: MatchResult) -> list[str]:
    if match.won is None or match.too_few:
        return []
    worst = ", ".join(f"{loss.name} ({loss_text(match, loss)})" for loss in (match.losses or [])[:3])
    return [
        f"It did better on {match.won:,} starts and worse on {match.lost:,}."
        + (f" It lost most on {worst}." if worst else "")
    ]


def effort_warnings(effort: str, top_effort: str) -> list[str]:
    if effort == top_effort:
        return []
    return [f"This was played at effort {effort}, below {top_effort}. The result may not hold there."]


def table(rows: Rows) -> list[str]:
    cells = [[printable(" ".join(cell.splitlines())) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]


def indented(rows: Rows) -> list[str]:
    return [f"  {line}" for line in table(rows)]


def schema_lines(schema: Schema) -> list[str]:
    def allowed(knob: Knob) -> str:
        if knob.numeric and knob.bounded:
            return f"{knob.low:.12g} to {knob.high:.12g}{(', log' if knob.log else '')}"
        return knob.allowed() + (", log" if knob.log else "")

    def meaning(knob: Knob) -> str:
        return (
            knob.help
            + (f" (while {knob.when})" if knob.when else "")
            + (" (held unless asked for)" if knob.held else "")
        )

    rows = [[knob.name, knob.kind, value_text(knob.default), allowed(knob), meaning(knob)] for knob in schema]
    return table([["knob", "type", "default", "range", "meaning"], *rows]) + list(schema.constraints)
