"""Counting who failed and why, and deciding when a run is not worth continuing."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from params.errors import RunError
from sim.contract import Fault, Player, Target
from tuning.play.matches import Sitting

REFEREE, START, CANDIDATES = "the referee", "the starting values", "candidates"
MAX_FAULT_SHARE = 0.2
GAMES_BEFORE_JUDGING = 25  # or 5, if every one of them failed


class FaultLog:
    def __init__(self, target: Target, named: Sequence[tuple[str, Player]] = ()) -> None:
        self._target, self._named = target, named
        self._games: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self.entries: dict[str, dict[str, Any]] = {}  # by culprit: a count, and the latest example

    def _name(self, player: Player) -> str:
        return next((name for name, known in self._named if known == player), CANDIDATES)

    def record(self, sitting: Sitting) -> None:
        names = [self._name(player) for player in sitting.players]
        for name in {REFEREE, *names}:
            self._games[name] += sitting.games
        culprits = {
            (REFEREE if fault.seat is None else names[fault.seat], fault.seed): fault for fault in sitting.faults
        }
        for (name, _), fault in culprits.items():
            self._failures[name] += 1
            count = self.entries.get(name, {}).get("count", 0) + 1
            example = {"reason": fault.reason, "stderr": fault.stderr, "repeat": self._repeat(sitting, fault)}
            self.entries[name] = {"who": name, "count": count} | example
        if sitting.faults:
            self._stop_if_hopeless()

    def _stop_if_hopeless(self) -> None:
        for name in (REFEREE, START):
            failures, games = self._failures[name], self._games[name]
            if failures == games >= 5 or (games >= GAMES_BEFORE_JUDGING and failures > MAX_FAULT_SHARE * games):
                raise RunError(
                    f"Stopped, because {name} failed in {failures} of {games} games.\n" + described(self.entries[name])
                )

    def _repeat(self, sitting: Sitting, fault: Fault) -> str:
        defaults = self._target.schema.defaults()
        words = ["tune", "play", self._target.reference, "--effort", sitting.effort, "--seed", str(fault.seed)]
        for player in sitting.players:
            changes = {name: value for name, value in player.values.items() if defaults.get(name) != value}
            words += ["--seat", f"cmd:{shlex.join(player.command)}" if player.command else json.dumps(changes)]
        return shlex.join(words)


def described(entry: Mapping[str, Any]) -> str:
    lines = [f"Faults by {entry['who']}: {entry['count']}. The latest: it {entry['reason']}."]
    printable = "".join(char if char.isprintable() or char == "\n" else " " for char in entry["stderr"])
    lines += [f"  stderr | {line[-200:]}" for line in printable.splitlines()[-6:]]
    return "\n".join([*lines, f"  To repeat that game: {entry['repeat']}"])
