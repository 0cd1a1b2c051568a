"""Results in words, for the terminal, the dashboard and the report alike."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

from params.errors import printable
from params.files import file_stem, from_here
from params.schema import Knob, Schema, Value, as_text
from tuning.judge.explanation import HEADLINE
from tuning.judge.results import (
    Explanation,
    Loss,
    MatchResult,
    Measure,
    OpponentChange,
    ScanPoint,
    Verdict,
)
from tuning.judge.statistics import LAST_LOOK, OFF_THE_SCALE
from tuning.records.commands import resume_words, set_text, target_words, typed_reference
from tuning.records.estimate import Strength
from tuning.records.fitness import changed_files, objection
from tuning.records.summary import KnobChange, StoredStudy, Summary
from tuning.store.database import Store

BAR_WIDTH = 41
Rows = Sequence[Sequence[str]]


def value_text(value: Value) -> str:
    return f"{value:.12g}" if isinstance(value, float) else as_text(value)


def some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def amount(measure: Measure, number: float) -> str:
    return format(number, "+z.2%" if measure.relative else "+.4g" if measure.solo else "+z.0f")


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
    return ", ".join(f"{count:,} {word}{'s' * (count != 1)}" for word, count in counts.items() if count is not None)


def loss_text(match: MatchResult, loss: Loss) -> str:
    return "failed" if loss.failed else amount(match, loss.lead)


def starts_line(match: MatchResult) -> list[str]:
    if match.won is None or match.too_few:
        return []
    worst = ", ".join(f"{loss.name} ({loss_text(match, loss)})" for loss in (match.losses or [])[:3])
    return [
        f"It did better on {match.won:,} starts and worse on {match.lost:,}."
        + f" It lost most on {worst}." * bool(worst)
    ]


def verdict_lines(verdict: Verdict | None) -> list[str]:
    if not verdict:
        return ["No verdict yet: these values have not been judged."]
    return [f"Verdict: {match_sentence(verdict)}", *verdict_details(verdict)]


def verdict_details(verdict: Verdict) -> list[str]:
    lines = []
    if verdict.failed_starts:
        lines.append("These values failed on {:,} of {:,} starts.".format(*verdict.failed_starts))
    lines += starts_line(verdict)
    if verdict.against_default:
        lines.append(f"As a whole: {match_sentence(verdict.against_default)}")
    if verdict.unread:
        lines.append(
            f"Warning: no value of {some_of(verdict.unread, 3)} changes a game, so it was put back. Is it read?"
        )
    if verdict.silent:
        lines.append(f"Warning: no value of {some_of(verdict.silent, 3)} changed any of a few games. Is it read?")
    if verdict.real_games:
        lines.append(f"In real games against the start: {match_sentence(verdict.real_games)}")
    if verdict.against_previous:
        kept = "The extension's values were kept" if verdict.kept == "new" else "The earlier values were kept"
        lines.append(f"{kept}: the new ones scored {interval(verdict.against_previous)} against the earlier result.")
    if verdict.attempt > 1 and verdict.games:
        lines.append(
            f"This is attempt {verdict.attempt}, on new seeds. So that asking again cannot produce "
            f"a 'better' by luck, it had to reach {1 - 2 * verdict.error_allowed:.2%} confidence."
        )
    return lines


def strength_lines(strength: Strength | None, verdict: Verdict | None = None) -> list[str]:
    if not strength:
        return []
    if not has_figure(strength):
        return ["Running estimate: too few games yet."]
    estimate = f"Running estimate: {interval(strength)} against {strength.against}, at effort {strength.effort}."
    if verdict and verdict.games:
        estimate += " That is only a rough guide from the search: believe the verdict."
    if not has_figure(strength.lately):
        return [estimate]
    _, low, high = strength.lately.gain
    if low > 0:
        outlook = "It is still gaining"
    elif high < abs(strength.interval.middle) / 4:
        outlook = "It has levelled off"
    else:
        outlook = "The games do not show whether it is still gaining"
    return [
        estimate,
        f"{outlook}: the second half of the search added {interval(strength.lately, brief=True)}. "
        "As long again would likely add less.",
    ]


def table(rows: Rows) -> list[str]:
    cells = [[printable(" ".join(cell.splitlines())) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip_longest(*cells, fillvalue="")]
    return ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells]


def indented(rows: Rows) -> list[str]:
    return [f"  {line}" for line in table(rows)]


def by_size(knobs: Sequence[KnobChange], schema: Schema) -> list[KnobChange]:
    """Those that moved, the surest move first."""

    def size(change: KnobChange) -> float:
        if not (knob := schema[change.name]).numeric:
            return 2.0
        move = abs(knob.scaled(float(change.value)) - knob.scaled(float(change.start)))
        return move / (change.spread or abs(knob.scaled(float(change.start))) or 1)

    return sorted((knob for knob in knobs if knob.moved), key=size, reverse=True)


def knob_rows(knobs: Sequence[KnobChange]) -> list[list[str]]:
    return [[knob.name, value_text(knob.start), value_text(knob.value)] for knob in knobs]


def opponent_name(opponent: OpponentChange) -> str:
    return opponent.name + " (never searched against)" * opponent.held_out


def opponent_rows(verdict: Verdict) -> list[list[str]]:
    return [
        [
            opponent_name(each),
            *(standing(elo) if has_figure(each) else "" for elo in (each.start_elo, each.tuned_elo)),
            interval(each, brief=True),
            f"{each.games:,}",
        ]
        for each in verdict.opponents
    ]


def warnings(summary: Summary) -> list[str]:
    return [
        *summary.findings,
        *(
            f"Warning: {knob.name} rests on a bound, at {value_text(knob.value)}. Its best value may lie beyond."
            for knob in summary.knobs
            if knob.at_bound
        ),
    ]


def study_lines(study: StoredStudy) -> list[str]:
    summary = study.summary
    schema = study.settings.knob_schema
    verdict = summary.verdict
    lines = [f"Study {summary.study}: {summary.state}, {summary.trials:,} trials, {summary.games:,} search games."]
    if summary.state in ("running", "failed") and summary.progress:
        lines.append(summary.progress)
    lines += verdict_lines(verdict) + strength_lines(summary.strength, verdict)
    if verdict and verdict.opponents:
        rows = [[opponent_name(opponent), interval(opponent)] for opponent in verdict.opponents]
        lines += ["", "Change against each opponent:", *indented(rows)]
    words = {curve.name: curve.effect for curve in summary.curves or ()}
    if changed := by_size(summary.knobs, schema):
        rows = [[*row, words.get(row[0], "")] for row in knob_rows(changed)]
        lines += ["", "What changed, the surest move first:", *indented([["knob", "start", "now"], *rows])]
    if verdict:
        kept: dict[str, list[str]] = {}
        for knob in (knob for knob in summary.knobs if not knob.moved):
            kept.setdefault(words.get(knob.name, "for want of evidence"), []).append(knob.name)
        lines += [f"Left as they were ({word}): {some_of(names, 20)}." for word, names in kept.items()]
    return [*lines, *warnings(summary), *(fault.described() for fault in summary.faults)]


def next_steps(study: StoredStudy, store: Store) -> list[str]:
    settings = study.settings
    verdict = study.verdict
    name = study.settings.name
    if study.state != "finished" or not verdict:
        return [f"To resume: {store.command(*resume_words(settings))}"]
    lines = []
    compare = ["compare", *target_words(settings), name, set_text(settings, settings.start)]
    if settings.top_effort != verdict.effort and verdict.games:
        asking = store.command(*compare, "--effort", settings.top_effort)
        lines.append(f"The verdict was played at {verdict.effort}, below {settings.top_effort}. To ask there: {asking}")
    lines += _further_games_lines(study, verdict, store)
    if verdict.result != "better":
        return [*lines, f"Next, to search longer: {store.command(*resume_words(settings), '--extend')}"]
    lines.append(f"What each change is worth: {store.command('explain', name)}")
    if reason := objection(verdict):
        return [*lines, f"Keep what you have: these values {reason}."]
    if changed := changed_files(settings):
        return [*lines, f"{from_here(changed[0])} has changed since the verdict, so that was on another program."]
    return [*lines, f"Next: {export_command(study, store)}"]


def _further_games_lines(study: StoredStudy, verdict: Verdict, store: Store) -> list[str]:
    looks = study.judgements[-1].looks
    if not verdict.games_needed or not looks or looks.taken == LAST_LOOK:
        return []
    most = verdict.games * looks.samples(LAST_LOOK) // looks.samples(looks.taken)
    games = min(most, verdict.games + verdict.games_needed)
    line = f"If the gain is as it looks, about {verdict.games_needed:,} more games would show it"
    if games < verdict.games + verdict.games_needed:
        line += f". This verdict can take {most - verdict.games:,} more"
    return [f"{line}: {store.command(*resume_words(study.settings), '--confirm-games', str(games))}"]


def export_command(study: StoredStudy, store: Store) -> str:
    name = study.settings.name
    into = [word for source in study.settings.sources for word in ("--into", typed_reference(source))]
    return store.command("export", name, *(into or ["-o", f"{file_stem(name)}.json"]))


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


def scan_lines(knob: str, points: Sequence[ScanPoint]) -> list[str]:
    points = in_order(points)
    rows = [[value_text(point.value), interval(point), bar] for point, bar in zip(points, bars(points), strict=True)]
    return table([[knob, "against the base set", ""], *rows])


def explanation_heading(explanation: Explanation) -> list[str]:
    """A score may be one to minimise, and then a change that pays has a negative figure."""
    subject, verb = ("keeping", "adds") if explanation.knobs[0].solo else ("undoing", "costs")
    return [subject, f"{verb} (95% interval)", "games"]


def explanation_rows(explanation: Explanation) -> list[list[str]]:
    return [
        [each.name, interval(each, brief=True), f"{each.games:,}"] for each in (*explanation.knobs, *explanation.groups)
    ]


def ranking_lines(explanation: Explanation) -> list[str]:
    sizes = [each.gain for each in explanation.knobs]
    rivals = sum(size.high > sizes[0].middle for size in sizes[HEADLINE:])
    if not rivals:
        return []
    return [f"This ranking is unsure: {rivals} of the later changes could outweigh the first. Play more --games."]


def minimal_lines(explanation: Explanation) -> list[str]:
    found, loss = explanation.minimal_against_start, explanation.minimal_against_full
    if not found or not loss:
        return ["Could not tell whether fewer changes keep the gain."]
    return [
        f"The fewest changes that keep the gain: {', '.join(explanation.minimal_knobs) or 'none'}.",
        f"Against the start they are {match_sentence(found)}",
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


def schema_lines(schema: Schema) -> list[str]:
    def allowed(knob: Knob) -> str:
        if knob.numeric and knob.bounded:
            return f"{knob.low:.12g} to {knob.high:.12g}{', log' * knob.log}"
        return knob.allowed() + ", log" * knob.log

    def meaning(knob: Knob) -> str:
        return knob.help + (f" (while {knob.when})" if knob.when else "") + " (held unless asked for)" * knob.held

    rows = [[knob.name, knob.kind, value_text(knob.default), allowed(knob), meaning(knob)] for knob in schema]
    return table([["knob", "type", "default", "range", "meaning"], *rows]) + list(schema.constraints)
