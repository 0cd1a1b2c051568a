"""What `tune check` found, in words."""

from tuning.judge.checkup import Finding, Sign
from tuning.playing.faults import FaultCount

SEED_FLAG = "('-d seed=N' or '-seed N')"
SENTENCES = {
    Sign.BUILDS: "{name} loads and builds, with {knob_count} knobs.",
    Sign.NOTE: "{text}",
    Sign.GAMES_FINISH: "{games} games with the starting values finished without a fault.",
    Sign.OPPONENT_FAILS: "{fault}",
    Sign.EXTREMES_FAIL: "With every knob at one end of its range: {fault}",
    Sign.SEED_WORKS: "The seed takes effect: the same seed repeats a game, and other seeds give other games.",
    Sign.SEED_IGNORED: "The seed may have no effect: every seed gave the same scores. "
    f"If a referee takes it, check its flag {SEED_FLAG}.",
    Sign.SEED_DOES_NOT_REPEAT: "The same seed did not repeat a game, so the seed may not take effect: the bot uses "
    f"the clock or its own randomness, or a referee ignores the seed's flag {SEED_FLAG}.",
    Sign.STARTS_REPEAT: "The games repeat every {period} seeds. Say starts = {period} in [match].",
    Sign.FEW_STARTS: "Only {distinct} different games were seen. "
    "If there are so few starts, say how many in [match] starts.",
    Sign.KNOBS_ARRIVE: "The parameters reach the bot: each knob changed a game.",
    Sign.NO_KNOB_ARRIVES: "The parameters do not seem to reach the bot: extreme values changed no score. "
    "Check bot.params.",
    Sign.SILENT_KNOBS: "These never changed a score, at either end of their ranges on {seeds} seeds: {knobs}. "
    "Check that the bot reads each, under exactly that name.",
    Sign.KNOBS_UNKNOWN: "Games do not repeat, so this cannot tell whether the parameters reach the bot. "
    "A scan of one knob can.",
    Sign.PACE: "About {hourly:,.0f} games an hour at effort {effort} with {jobs} at a time. "
    "An hour measures a change to +/-{precision:.2g} {unit}.",
}


def _in_words(fact: object) -> object:
    if isinstance(fact, FaultCount):
        return fact.described()
    return ", ".join(fact) if isinstance(fact, list) else fact


def finding_line(finding: Finding) -> str:
    facts = {key: _in_words(fact) for key, fact in finding.facts.items()}
    unit = "in the score" if facts.get("solo") else "Elo"
    return f"{finding.mark:8} {SENTENCES[finding.sign].format(**facts, unit=unit)}"
