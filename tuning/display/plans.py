"""The plan for dear games, in words."""

from params.marks.comments import CLOCK
from sim.contract import Target
from tuning.display.progress import duration
from tuning.records.settings import StagePlan
from tuning.study.pacing import Paced

CLOCKS_SHOWN = 12


def _at(target: Target, effort: str) -> str:
    if target.has_written_efforts:
        return f"at effort {effort}"
    speed = target.speed_of(effort)
    return "at real speed" if speed == 1 else f"at speed {speed:g}"


def _stage(target: Target, stage: StagePlan) -> str:
    if stage.games:
        return f"{stage.games:,} games {_at(target, stage.effort)}"
    games = float(f"{stage.expected_games:.2g}")
    return f"about {games:,.0f} games {_at(target, stage.effort)} in {duration(stage.seconds or 0)}"


def plan_lines(paced: Paced, target: Target) -> list[str]:
    attempt = paced.attempt
    most = f", or until it is decided, within {duration(attempt.verdict_seconds)}" if attempt.verdict_seconds else ""
    games = f"{attempt.verdict_games:,} games of {paced.real_seconds:.2g} s"
    lines = [
        f"Search: {', then '.join(_stage(target, stage) for stage in attempt.stages)}.",
        f"Verdict: {games} {_at(target, attempt.verdict_effort)}{most}.",
    ]
    if paced.at_real_speed:
        lines.append(f"The search is at real speed, because no faster clock reaches {', '.join(paced.at_real_speed)}.")
    elif paced.has_idle_clock:
        lines.append(
            f"Warning: a faster clock does not shorten these games. Check that {CLOCK} marks the limit that the bot "
            "goes by in every turn."
        )
    elif paced.has_few_games and target.top_speed == 1:
        lines += _few_games_lines(sum(stage.expected_games or 0 for stage in attempt.stages), target)
    return lines


def _few_games_lines(games: int, target: Target) -> list[str]:
    warning = f"Warning: this budget buys only about {games:,} games, which can show only a large gain."
    if not target.sources:
        return [f"{warning} Give it more --time, or add a cheaper [[effort]]."]
    likely = [f"  {line}" for line in target.likely_clocks()[:CLOCKS_SHOWN]]
    advice = f"If the bot thinks by the clock, put the comment '{CLOCK}' after its time limit, for a faster search."
    return [f"{warning} {advice}", *(["These look like time limits:"] if likely else []), *likely]
