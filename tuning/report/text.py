"""Results in words, for the terminal, the dashboard and the report alike."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from params.schema import Knob, Schema, Value, as_text
from tuning.play.faults import described

Document = Mapping[str, Any]
BAR_WIDTH = 41


def value_text(value: Value) -> str:
    return f"{value:.6g}" if isinstance(value, float) else as_text(value)


def measured(match: Document) -> tuple[float, float, float]:
    key = "elo" if "elo" in match else "mean"
    return match[key], match[f"{key}_low"], match[f"{key}_high"]


def interval(match: Document) -> str:
    style, unit = ("+z.0f", "Elo") if "elo" in match else ("+.4g", "in the score")
    middle, low, high = (format(number, style) for number in measured(match))
    return f"{middle} {unit} (95% interval {low} to {high})"


def match_sentence(match: Document) -> str:
    note = f" Note, {match['note']}." if "note" in match else ""
    return f"{match['result']}: {interval(match)}, over {match['games']:,} games at effort {match['effort']}.{note}"


def verdict_lines(verdict: Document | None) -> list[str]:
    if not verdict:
        return ["No verdict yet: these values have not been judged."]
    lines = [f"Verdict: {match_sentence(verdict)}"]
    if verdict["attempt"] > 1:
        lines.append(
            f"This is attempt {verdict['attempt']}, on new seeds. So that asking again cannot produce "
            f"a 'better' by luck, it had to reach {1 - 2 * verdict['error_allowed']:.2%} confidence."
        )
    return lines


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def effect_text(knob: Document) -> str:
    if knob["effect"] is None or knob["value"] == knob["start"]:
        return ""
    digits = ".0f" if knob["error"] >= 1 else ".2g"
    return f"{knob['effect']:+z{digits}} +/-{knob['error']:{digits}}"


def knob_rows(knobs: Sequence[Document]) -> list[list[str]]:
    ranked = sorted(knobs, key=lambda knob: -abs(knob["effect"] or 0))
    return [[knob["name"], value_text(knob["start"]), value_text(knob["value"]), effect_text(knob)] for knob in ranked]


def opponent_name(opponent: Document) -> str:
    return opponent["name"] + (" (never searched against)" if opponent["held_out"] else "")


def bound_warnings(summary: Document) -> list[str]:
    return [
        f"Warning: {knob['name']} rests on a bound, at {value_text(knob['value'])}. Its best value may lie beyond."
        for knob in summary["knobs"]
        if knob["at_bound"]
    ]


def study_lines(summary: Document) -> list[str]:
    verdict, knobs = summary["verdict"], summary["knobs"]
    lines = [
        f"Study {summary['study']}: {summary['state']}, {summary['trials']:,} trials, "
        f"{summary['games']:,} search games."
    ]
    if summary["state"] == "running" and summary["progress"]:
        lines.append(summary["progress"])
    lines += verdict_lines(verdict)
    if verdict and verdict["opponents"]:
        rows = [[f"  {opponent_name(opponent)}", interval(opponent)] for opponent in verdict["opponents"]]
        lines += ["", "Change against each opponent:", *table(rows)]
    if changed := [knob for knob in knobs if knob["value"] != knob["start"]]:
        heading = ["knob", "start", "now", "effect in the search's games"]
        lines += ["", "What changed:", *(f"  {line}" for line in table([heading, *knob_rows(changed)]))]
    if idle := [knob["name"] for knob in knobs if knob["effect"] is not None and not knob["measurable"]]:
        lines.append(f"No measurable effect: {', '.join(idle)}.")
    elif verdict and all(knob["effect"] is None for knob in knobs):
        lines.append("The search was too short to estimate each knob's effect.")
    return [*lines, *bound_warnings(summary), *map(described, summary["faults"])]


def next_steps(summary: Document, storage: Sequence[str], top_effort: str) -> list[str]:
    def command(*words: str) -> str:
        return shlex.join(["tune", *words, *storage])

    name, verdict = summary["study"], summary["verdict"]
    resume = ("start", summary["target"], *(() if name == summary["target"] else ("--name", name)))
    if summary["state"] != "finished":
        return [f"To resume: {command(*resume)}"]
    lines = []
    if verdict["effort"] != top_effort:
        asking = command("compare", summary["target"], name, "default", "--effort", top_effort)
        lines.append(f"The verdict was played at {verdict['effort']}, below {top_effort}. To ask there: {asking}")
    if verdict["result"] == "better":
        return [*lines, f"Next: {command('export', name, '-o', 'best.json')}"]
    return [*lines, f"Next, to search longer: {command(*resume, '--extend')}"]


def scan_lines(knob: str, points: Sequence[Document]) -> list[str]:
    """A row per value, with its interval drawn as a bar and zero as `|`."""
    bottom = min(0, *(measured(point)[1] for point in points))
    top = max(0, *(measured(point)[2] for point in points))

    def bar(point: Document) -> str:
        middle, low, high, zero = (
            round((each - bottom) / (top - bottom or 1) * (BAR_WIDTH - 1)) for each in (*measured(point), 0)
        )
        return "".join(
            "o" if at == middle else "|" if at == zero else "-" if low <= at <= high else " " for at in range(BAR_WIDTH)
        )

    return table(
        [
            [knob, "against the base set", ""],
            *([value_text(point["value"]), interval(point), bar(point)] for point in points),
        ]
    )


def overview_lines(summaries: Sequence[Document], store: str) -> list[str]:
    if not summaries:
        return [f"There are no studies in {store}. Start one with: tune start puzzle-eval"]

    def news(summary: Document) -> str:
        if summary["state"] == "running":
            return summary["progress"]
        return f"{summary['verdict']['result']}: {interval(summary['verdict'])}" if summary["verdict"] else ""

    rows = [
        [each["study"], each["state"], f"{each['trials']:,}", f"{each['games']:,}", news(each)] for each in summaries
    ]
    return table([["study", "state", "trials", "games", "verdict or progress"], *rows])


def comparison_lines(match: Document) -> list[str]:
    lines = [f"The first is {match_sentence(match)}".replace("The first is inconclusive", "Inconclusive")]
    if test := match.get("sprt"):
        accepted = {
            "H0": f"accepted {test['elo0']:g} Elo",
            "H1": f"accepted {test['elo1']:g} Elo",
            None: "ran out of games",
        }
        lines.append(
            f"The sequential test {accepted[test['accepted']]}: "
            f"LLR {test['llr']:.2f} ({test['lower']:.2f} to {test['upper']:.2f})."
        )
        lines.append(
            "An interval after a sequential stop is biased. For an honest one, play a fixed number of --games."
        )
    return lines


def schema_lines(schema: Schema) -> list[str]:
    def allowed(knob: Knob) -> str:
        return f"{knob.low:g} to {knob.high:g}{', log' * knob.log}" if knob.numeric else knob.allowed()

    def meaning(knob: Knob) -> str:
        return knob.help + (f" (while {knob.when} is on)" if knob.when else "") + " (held unless asked for)" * knob.held

    rows = [[knob.name, knob.kind, value_text(knob.default), allowed(knob), meaning(knob)] for knob in schema]
    return table([["knob", "type", "default", "range", "meaning"], *rows]) + [f"{a} <= {b}" for a, b in schema.ordered]
