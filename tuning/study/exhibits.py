"""What a verdict plays only to be shown: its lost games again, and who beats whom in a circular game."""

import tempfile
from contextlib import suppress
from pathlib import Path

from params.schema import Values
from sim.contract import Player, Target
from sim.games import GAME_OF
from sim.process.custody import scratch_folder
from tuning.judge.ratings import RoundRobin
from tuning.judge.results import MatchResult, Ratings
from tuning.playing.arena import Arena
from tuning.playing.logs import logged_game
from tuning.records.commands import assignments
from tuning.records.journal import LostGames, StageRecord
from tuning.records.settings import Settings
from tuning.search.findings import Circle

RESULT, START = "result", "start"
GAMES_KEPT = 2
LONGEST_LOG = 200_000  # characters; of a longer one, both ends are kept
PAIRING_SHARE, MOST_PAIRING_GAMES = 0.025, 200  # of the search's games, for each pair of sets


def played_again(target: Target, result: Player, start: Player, match: MatchResult) -> LostGames:
    """The verdict's own games are not logged, since that would slow their bots."""
    lost = LostGames(logs={})
    with suppress(Exception), tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:  # the verdict stands anyway
        for loss in (match.losses or [])[:GAMES_KEPT]:
            named = loss.seating((RESULT, result), (START, start), target.seats)
            logged_game(target, named, match.effort, loss.seed, path := Path(scratch, "log"))
            log = path.read_text("utf-8", "replace")
            lost.logs[loss.seed] = "" if target.reference in GAME_OF else _shortened(log)  # a built-in bot says nothing
            lost.frames[loss.seed] = target.drawn(loss.seed, log)
    return lost


def _shortened(log: str) -> str:
    if len(log) <= LONGEST_LOG:
        return log
    head = log[: LONGEST_LOG // 2].rpartition("\n")[0]
    tail = log[-LONGEST_LOG // 2 :].partition("\n")[2]
    return f"{head}\n# The middle of this game is left out.\n{tail}"


def population_ratings(arena: Arena, settings: Settings, stage: StageRecord, result: Values) -> Ratings | None:
    circle = next((finding for finding in stage.findings if isinstance(finding, Circle)), None)
    if not circle or not circle.path:
        return None
    sets = {START: settings.start, RESULT: result}
    for values in map(settings.full, circle.path):
        if values not in sets.values():
            changes = ", ".join(assignments({name: values[name] for name in circle.best}))
            sets[f"self-play's choice: {changes}"] = values
    games = min(MOST_PAIRING_GAMES, max(24, int(PAIRING_SHARE * stage.games)))
    named = [(name, Player(values)) for name, values in sets.items()]
    return RoundRobin(arena, named, stage.effort, games, settings.choices.seed).result()
