"""What `compare`, `league`, `scan` and `explain` found, in words."""

import math
from collections.abc import Sequence

from tuning.display.text import (
    amount,
    effort_warnings,
    interval,
    match_sentence,
    some_of,
    starts_line,
    table,
    tally,
    value_text,
)
from tuning.judge.explanation import HEADLINE
from tuning.judge.results import Comparison, Explanation, MatchResult, Measure, Ratings, Scan, ScanPoint, SequentialTest
from tuning.records.commands import assignments

MOST_IN_CROSSTABLE = 30
BAR_WIDTH = 41
NOTHING_PLAYED = "Unfinished: it was stopped before all the games of a seed had ended."


def _ratio(test: SequentialTest) -> str:
    return f"LLR {test.llr:.2f} ({test.lower:.2f} to {test.upper:.2f})"


def comparison_lines(match: Comparison) -> list[str]:
    if not match.games:
        return [NOTHING_PLAYED]
    if match.unfinished:
        lines = [f"Unfinished, after {match.games:,} games: {interval(match)} against {match.against}."]
    else:
        lines = [f"The first is {match_sentence(match)}".replace("The first is inconclusive", "Inconclusive")]
    lines += [f"{tally(match)}."] if tally(match) else starts_line(match)
    if match.failures:
        lines.append(f"Faults: {match.failures[0]:,} by {match.first}, and {match.failures[1]:,} by {match.against}.")
    if test := match.sprt:
        undecided = "had not decided" if match.unfinished else "ran out of games"
        accepted = {"H0": f"accepted {test.elo0:g} Elo", "H1": f"accepted {test.elo1:g} Elo", None: undecided}
        lines += [
            f"The sequential test {accepted[test.accepted]}: {_ratio(test)}.",
            "An interval after a sequential stop is biased. For an honest one, play a fixed number of --games.",
        ]
    if match.replay:
        lines.append(f"To look at a lost game: {match.replay}")
    return lines


def crosstable(ratings: Ratings) -> list[list[str]]:
    """Who beats whom, with its heading."""
    names = [player.name for player in ratings.players]
    cells = {(match.first, match.second): (match, 1) for match in ratings.matches}
    cells |= {(second, first): (match, -1) for (first, second), (match, _) in cells.items()}

    def cell(first: str, second: str) -> str:
        if (first, second) not in cells:
            return ""
        match, sign = cells[first, second]
        return (
            "?"
            if match.too_few
            else amount(match, sign * match.interval.middle) + ("*" if match.result != "inconclusive" else "")
        )

    places = [str(place) for place in range(1, len(names) + 1)]
    rows = [
        [place, first, *(cell(first, second) for second in names)] for place, first in zip(places, names, strict=True)
    ]
    return [["", "player", *(f"v {place}" for place in places)], *rows]


def ratings_rows(ratings: Ratings) -> list[list[str]]:
    """With their heading."""
    own = [["against the average (95% interval)", "games", "failures"]]
    own += [[interval(each, brief=True), f"{each.games:,}", f"{each.failures:,}"] for each in ratings.players]
    if len(ratings.players) <= MOST_IN_CROSSTABLE:
        rows = crosstable(ratings)
    else:
        rows = [["", "player"], *([str(place), each.name] for place, each in enumerate(ratings.players, 1))]
    return [[*row[:2], *figures, *row[2:]] for row, figures in zip(rows, own, strict=True)]


def ratings_notes(ratings: Ratings) -> list[str]:
    lines = []
    if ratings.too_close:
        lines.append(f"The top is too close to call: {some_of(ratings.too_close, 5)}.")
    if ratings.circle:
        first, second, third = ratings.circle
        lines.append(f"A circle: {first} beats {second}, which beats {third}, which beats {first}.")
    if ratings.unrated:
        lines.append(f"Not rated, for want of games: {some_of(ratings.unrated, 5)}.")
    return lines


def ratings_lines(ratings: Ratings) -> list[str]:
    if not ratings.players:
        return ratings_notes(ratings) or [NOTHING_PLAYED]
    if ratings.unfinished:
        return ["Unfinished: it was stopped early. So far:", *table(ratings_rows(ratings))]
    return [
        *table(ratings_rows(ratings)),
        f"At effort {ratings.effort}. A * marks a match whose own 95% interval leaves out zero.",
        *ratings_notes(ratings),
    ]


def result_lines(found: Comparison | Ratings) -> list[str]:
    return ratings_lines(found) if isinstance(found, Ratings) else comparison_lines(found)


def standing(found: Comparison | Ratings) -> str:
    """In a few words, while it is played."""
    if isinstance(found, Ratings):
        return ", ".join(f"{each.name} {amount(each, each.interval.middle)}" for each in found.players[:5])
    if not found.games:
        return ""
    return ", ".join(
        filter(None, [tally(found), interval(found, brief=True), _ratio(found.sprt) if found.sprt else ""])
    )


def _is_plainly_above(first: Measure, second: Measure) -> bool:
    """At 95%, as if their games were independent."""
    margin = math.hypot(first.gain.middle - first.gain.low, second.gain.high - second.gain.middle)
    return first.gain.middle - second.gain.middle > margin


def in_order(points: Sequence[ScanPoint]) -> list[ScanPoint]:
    """Numbers from the lowest; choices as they were given."""
    is_numeric = not any(isinstance(point.value, str) for point in points)
    return sorted(points, key=lambda point: float(point.value)) if is_numeric else list(points)


def bars(measures: Sequence[MatchResult]) -> list[str]:
    """Each interval drawn to one scale, with zero as `|`."""
    bottom = min(0, *(each.interval.low for each in measures))
    top = max(0, *(each.interval.high for each in measures))

    def bar(measure: MatchResult) -> str:
        middle, low, high, zero = (
            round((each - bottom) / (top - bottom or 1) * (BAR_WIDTH - 1)) for each in (*measure.interval, 0)
        )
        return "".join(
            "o" if at == middle else "|" if at == zero else "-" if low <= at <= high else " " for at in range(BAR_WIDTH)
        )

    return list(map(bar, measures))


def point_name(scan: Scan, point: ScanPoint) -> str:
    name = value_text(point.value)
    if point.value == scan.base:
        return f"{name} (base)"
    return f"{name} with {', '.join(assignments(point.also))}" if point.also else name


def best_points(scan: Scan) -> list[ScanPoint]:
    """The best of those that beat the base, and then each that the games cannot tell from it."""
    better = [point for point in scan.points if point.result == "better"]
    if not better:
        return []
    best = max(better, key=lambda point: point.gain.middle)
    others = (point for point in in_order(scan.points) if point is not best and point.value != scan.base)
    return [best, *(point for point in others if not _is_plainly_above(best, point))]


def scan_title(scan: Scan) -> str:
    best = best_points(scan)
    if not best:
        return f"No value was shown to be better than {scan.knob} = {value_text(scan.base)}"
    names = some_of([point_name(scan, point) for point in in_order(best)], 8)
    return f"{scan.knob} = {names} did best" + (", and the games cannot tell them apart" if best[1:] else "")


def scan_warnings(scan: Scan) -> list[str]:
    """Only a fault has more than one line."""
    lines = []
    for point in in_order(scan.points):
        if point.failed_starts:
            failed, starts = point.failed_starts
            lines.append(f"{scan.knob} = {point_name(scan, point)} failed on {failed:,} of {starts:,} starts.")
    if changed := sorted({name for point in scan.points for name in point.also or ()}):
        lines.append(f"To keep a constraint, some values were played with another {' and '.join(changed)}.")
    lines += effort_warnings(scan.points[0].effort, scan.top_effort)
    return lines + [fault.described() for fault in scan.faults]


def scan_lines(scan: Scan) -> list[str]:
    points = in_order(scan.points)
    rows = [[point_name(scan, point), interval(point), bar] for point, bar in zip(points, bars(points), strict=True)]
    if scan.base not in (point.value for point in points):
        rows.insert(0, [f"{value_text(scan.base)} (base)", "0"])
    lines = [*table([[scan.knob, f"against {scan.base_set}", ""], *rows]), f"{scan_title(scan)}."]
    if said := scan_warnings(scan):
        lines += ["", "Warnings:", *said]
    return lines


def explanation_heading(explanation: Explanation) -> list[str]:
    """A score may be one to minimise, and then a change that pays has a negative figure."""
    subject, verb = ("keeping", "adds") if explanation.knobs[0].solo else ("undoing", "costs")
    return [subject, f"{verb} (95% interval)", "games"]


def explanation_rows(explanation: Explanation) -> list[list[str]]:
    return [
        [each.name, interval(each, brief=True), f"{each.games:,}"] for each in (*explanation.knobs, *explanation.groups)
    ]


def ranking_lines(explanation: Explanation) -> list[str]:
    knobs = explanation.knobs
    for place, knob in enumerate(knobs[:HEADLINE]):
        if rivals := sum(not _is_plainly_above(knob, later) for later in knobs[place + 1 :]):
            return [
                f"The ranking is unsure from {knob.name} on: {rivals} of the later changes could outweigh it. "
                "Play more --games."
            ]
    return []


def minimal_lines(explanation: Explanation) -> list[str]:
    found, loss = explanation.minimal_against_start, explanation.minimal_against_full
    if not found or not loss:
        return ["Could not tell whether fewer changes keep the gain."]
    return [
        f"The fewest changes that keep the gain: {', '.join(explanation.minimal_knobs) or 'none'}.",
        f"Against the starting values they are {match_sentence(found)}",
        f"Against all the changes: {interval(loss)}.",
    ]


def explanation_lines(explanation: Explanation) -> list[str]:
    if not explanation.knobs:
        return ["The study changed no knob, so there is nothing to explain."]
    return [
        *table([explanation_heading(explanation), *explanation_rows(explanation)]),
        "Each is undone with all the others left in place, so they need not add up to the verdict.",
        *ranking_lines(explanation),
        "",
        *minimal_lines(explanation),
    ]
