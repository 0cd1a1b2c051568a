"""Parameter sets and opponents as users name them."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from params.errors import InputError, blaming, shown, suggestion
from params.files import read_values, without_repeats
from params.marks.syntax import LANGUAGES
from params.schema import Values, as_text
from sim.contract import GIT, Opponent, Player, Target
from sim.process.commands import split_command
from tuning.records.settings import NamedSet, set_name
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.study.edits import Edits, changed_parts

WEIGHTED = re.compile(r"(.+)@(\d+\.?\d*|\.\d+)", re.DOTALL)


class SetResolver:
    def __init__(self, target: Target, store: Store, warn: Callable[[str], None], is_provisional: bool = False) -> None:
        """`is_provisional`: the sets will be looked up again before they play."""
        self._is_provisional = is_provisional
        self._target = target
        self._store = store
        self._warn = warn

    def is_file(self, text: NamedSet | None) -> bool:
        """A study is often named after a program beside it, which is no parameter file."""
        if not isinstance(text, str) or not os.path.exists(text) or os.path.isdir(text):
            return False
        return Path(text).suffix.lower() in (".json", ".toml") or text not in self._store.names()

    def is_version(self, text: str) -> bool:
        endings = {*LANGUAGES, *(Path(source).suffix.lower() for source in self._target.identity.sources)}
        is_source = self.is_file(text) and Path(text).suffix.lower() in endings - {".json", ".toml", ""}
        return is_source or (text.startswith(GIT) and text not in self._store.names())

    def is_study(self, text: str) -> bool:
        return self._target.shipped(text) is None and not self.is_file(text) and text in self._store.names()

    def values(self, text: NamedSet) -> Values:
        """`default`, `tuned`, a file, a study's name, or a JSON object."""
        schema = self._target.schema
        if not isinstance(text, str):
            return schema.completed(text)
        if (shipped := self._target.shipped(text)) is not None:
            return shipped
        if self.is_version(text):
            raise InputError(f"{shown(text)} is a program, and values are wanted here. Name a parameter set.")
        if self.is_file(text):
            return read_values(Path(text), schema)
        if text in (studies := self._store.names()):
            return self._from_study(text)
        if text.startswith("{"):
            with blaming("The JSON parameter set"):
                try:
                    return schema.completed(json.loads(text, object_pairs_hook=without_repeats))
                except (ValueError, RecursionError) as error:
                    raise InputError(f"{error}. Check its quotes.") from None
        known = [name for name in ("default", "tuned") if self._target.shipped(name)] + studies
        raise InputError(f"{shown(text)} is not a file, a study or a built-in parameter set. {suggestion(text, known)}")

    def _from_study(self, name: str) -> Values:
        """The schema may have changed since. Whatever that changes in the study's values is said."""
        study = StoredStudy.read(self._store, name)
        if not study.judgements and not self._is_provisional:
            self._warn(f"Warning: the study '{name}' has no verdict, so these are its values as they stand.")
        schema = self._target.schema
        found = study.params
        if not found.keys() & schema.by_name:
            raise InputError(
                f"The study '{name}' shares no knob with {self._target.name}. Name a study of the same bot."
            )
        edits = Edits.since(study, schema)
        learnt = [each for each in edits.removed if found[each] != study.settings.defaults[each]]
        if learnt and edits.added:
            raise InputError(
                f"The study '{name}' tuned {', '.join(learnt)}, which {self._target.name} no longer has, and knew "
                f"nothing of {', '.join(edits.added)}. So its bot cannot be played. If a knob was renamed, keep its "
                f"old name in its mark: // tune: {learnt[0]}. Or tune the bot as it is now, with --after {name}."
            )
        if edits.edited:
            edited = ", ".join(f"{each} = {value}" for each, value in edits.edited.items())
            theirs = ", ".join(f"{each} = {as_text(found[each])}" for each in edits.edited)
            self._warn(
                f"Warning: {self._target.name} has been edited to {edited}, but the study '{name}' stands for its own "
                f"{theirs}. To tune the bot as it is now, use --after {name}."
            )
        kept: Values = {}
        for knob in (knob for knob in schema if knob.name in found):
            value = found[knob.name]
            low, high = knob.playable
            if knob.numeric and not isinstance(value, str):
                value = min(high, max(low, round(value) if knob.kind == "int" else float(value)))
            kept[knob.name] = value if knob.numeric or value in knob.options else knob.default
            if kept[knob.name] != found[knob.name]:
                self._warn(
                    f"Warning: the study '{name}' has {knob.name} = {as_text(found[knob.name])}, but here it must be "
                    f"{knob.allowed(knob.playable)}, so it was changed to {as_text(kept[knob.name])}."
                )
        if gone := [each for each in found if each not in kept]:
            self._warn(f"Note: {self._target.name} has no {', '.join(gone)}, which the study '{name}' had.")
        with blaming(f"The study '{name}'"):
            return schema.completed(kept)

    def is_of_another_bot(self, text: NamedSet | None, fingerprint: Mapping[str, str]) -> bool:
        """Whether it names a study that played other code or other knobs. `fingerprint` is the target's now."""
        if not isinstance(text, str) or not self.is_study(text):
            return False
        old = StoredStudy.read(self._store, text).settings
        # The other parts depend on the values.
        then = {part: mark for part, mark in old.fingerprint.items() if part in ("programs", "imports")}
        has_other_code = old.code is not None and sorted(old.code.values()) != sorted(
            self._target.identity.code_hashes().values()
        )
        has_other_knobs = old.start.keys() != self._target.schema.by_name.keys()
        return has_other_code or has_other_knobs or bool(changed_parts(then, fingerprint))

    def player(self, text: NamedSet) -> Player:
        """A parameter set, a version, `cmd:COMMAND`, or the name of one of the target's own opponents."""
        if not isinstance(text, str):
            return Player(self.values(text))
        styles = {opponent.name: opponent.player for opponent in self._target.opponents}
        is_command = text.startswith("cmd:")
        if (is_command or self.is_version(text)) and not self._target.seats_programs:
            raise InputError(
                f"{self._target.name} plays no other programs, so it cannot seat {shown(text)}. Name a parameter set."
            )
        if is_command:
            with blaming(shown(text)):
                return Player(command=split_command(text.removeprefix("cmd:"), Path.cwd()), folder=str(Path.cwd()))
        if self.is_version(text):
            return self._target.rivals.version(text)
        return styles.get(text) or Player(self.values(text))

    def opponent(self, text: NamedSet) -> Opponent:
        """A player or `start`, with `@WEIGHT` after it if it is not 1."""
        if not isinstance(text, str):
            return Opponent(set_name(text), self.player(text))
        weighted = None if self.is_file(text) else WEIGHTED.fullmatch(text)
        name, weight = (weighted[1], float(weighted[2])) if weighted else (text, 1.0)
        if not 0 < weight <= 1e6:
            raise InputError(f"--against {shown(text)}: a weight must be above 0 and at most a million.")
        return Opponent(name, None if name == "start" else self.player(name), weight)


def as_played(target: Target, values: Values, effort: str, insisted: Values, warn: Callable[[str], None]) -> Values:
    """`values` with what the effort sets, which may not overrule those that the user `insisted` on with --set."""
    fixed = {name: value for name, value in target.efforts.values_of(effort).items() if name in values}
    for name, value in fixed.items():
        if insisted.get(name, value) != value:
            raise InputError(
                f"--set {name}={as_text(insisted[name])}, but the effort '{effort}' sets {name} to {as_text(value)} in "
                "every game. Change or remove one of the two."
            )
        if values[name] not in (value, target.schema[name].default):
            warn(
                f"Warning: {name} = {as_text(values[name])} is not played: "
                f"the effort '{effort}' sets it to {as_text(value)}."
            )
    return values | fixed


def seated(
    target: Target, player: Player, name: str, effort: str, changes: Values, warn: Callable[[str], None]
) -> Player:
    """The player with the `changes` of --set, as it plays at that effort."""
    if player.is_a_set:
        if changes:
            with blaming("--set"):
                target.schema.check_constraints(target.schema.defaults() | player.values | changes)
        return replace(player, values=as_played(target, player.values | changes, effort, changes, warn))
    if changes:
        raise InputError(f"--set changes the first set, and {name} is a program. Put a parameter set first.")
    refuse_if_unequal(target, player, name, effort)
    return player


def refuse_if_unequal(target: Target, player: Player, name: str, effort: str, other_fix: str = "") -> None:
    """A side that thinks for longer would win by that alone."""
    if ignored := target.rivals.ignored_by(player, effort):
        raise InputError(
            f"{name} has no mark for {', '.join(ignored)}, so the effort '{effort}' would reach only one side. Play at "
            f"real speed and at an effort that sets nothing it lacks, or name a version that has the marks.{other_fix}"
        )


def check_players(target: Target, players: Sequence[Player], warn: Callable[[str], None]) -> None:
    """As before a study, but only for the knobs that these players change."""
    for note in target.notes:
        warn(f"Warning: {note}")
    defaults = target.schema.defaults()
    sets = [player.values for player in players if player.is_a_set]
    changed = {name for values in sets for name, value in values.items() if value != defaults.get(name)}
    knobs = [knob for knob in target.schema if not knob.held or knob.name in changed]
    target.builds.check_knobs(knobs, defaults, changed, thorough=False)
