"""Parameter sets and opponents as users name them."""

import json
import os
import re
from pathlib import Path

from params.errors import InputError, shown, suggestion
from params.files import blaming, read_values
from params.schema import Values
from sim.contract import Opponent, Player, Target
from sim.outside.process import split_command
from tuning.store.database import Store
from tuning.study.summary import summary_of

WEIGHTED = re.compile(r"(.+)@(\d+\.?\d*|\.\d+)", re.DOTALL)


class SetResolver:
    def __init__(self, target: Target, store: Store) -> None:
        self._target, self._store = target, store

    def is_file(self, text: str) -> bool:
        return os.path.exists(text) and not os.path.isdir(text)

    def values(self, text: str) -> Values:
        """`default`, `tuned`, a file, a study's name, or a JSON object."""
        schema = self._target.schema
        if (shipped := self._target.shipped(text)) is not None:
            return shipped
        if self.is_file(text):
            return read_values(Path(text), schema)
        if text in (studies := self._store.names()):
            return self._from_study(text)
        if text.startswith("{"):
            with blaming("The JSON parameter set"):
                try:
                    return schema.completed(json.loads(text))
                except (ValueError, RecursionError) as error:
                    raise InputError(f"{error}. Check its quotes.") from None
        known = [name for name in ("default", "tuned") if self._target.shipped(name)] + studies
        raise InputError(f"{shown(text)} is not a file, a study or a built-in parameter set. {suggestion(text, known)}")

    def _from_study(self, name: str) -> Values:
        """The schema may have changed since: knobs that are gone are dropped, and values move into their new ranges."""
        schema, found = self._target.schema, summary_of(self._store, name)["params"]
        kept: Values = {}
        for knob in (knob for knob in schema if knob.name in found):
            value = found[knob.name]
            if knob.numeric and not isinstance(value, str):
                value = min(knob.high, max(knob.low, round(value) if knob.kind == "int" else float(value)))
            if knob.kind != "choice" or value in knob.choices:
                kept[knob.name] = value
        if not kept:
            raise InputError(
                f"The study '{name}' shares no knob with {self._target.name}. Name a study of the same bot."
            )
        with blaming(f"The study '{name}'"):
            return schema.completed(kept)

    def player(self, text: str) -> Player:
        """A parameter set, `cmd:COMMAND`, or the name of one of the target's own opponents."""
        if text.startswith("cmd:"):
            if not self._target.seats_programs:
                raise InputError(
                    f"{self._target.name} is a Python function, so it cannot seat a command. Name a parameter set."
                )
            with blaming(shown(text)):
                return Player(command=split_command(text.removeprefix("cmd:"), Path.cwd()), folder=str(Path.cwd()))
        styles = {opponent.name: opponent.player for opponent in self._target.opponents}
        return styles.get(text) or Player(self.values(text))

    def opponent(self, text: str) -> Opponent:
        """A player or `start`, with `@WEIGHT` after it if it is not 1."""
        weighted = None if self.is_file(text) else WEIGHTED.fullmatch(text)
        name, weight = (weighted[1], float(weighted[2])) if weighted else (text, 1.0)
        if not 0 < weight <= 1e6:
            raise InputError(f"--against {shown(text)}: a weight must be above 0 and at most a million.")
        return Opponent(name, None if name == "start" else self.player(name), weight)
