"""Who is in a league. A player is one program for good, so no rating mixes the games of two."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import BaseModel

from params.errors import InputError
from sim.build.snapshot import command_hash, installed_hash
from sim.contract import Opponent, Player, Target
from tuning.records.settings import PoolOpponent
from tuning.study.setup import pool_opponent

MOST_PLAYERS = 200


class Member(BaseModel, frozen=True):
    entry: PoolOpponent
    program: str  # a hash, as it was when it joined


class Roster(BaseModel, frozen=True):
    """A league as it is stored, without its games."""

    referee: str  # a hash
    effort: str
    seed: int
    members: list[Member] = []

    @property
    def names(self) -> list[str]:
        return [member.entry.name for member in self.members]


def _program(target: Target, player: Player) -> str:
    if player.command:
        folder = Path(player.folder or ".")
        return f"{command_hash(player.command, folder)} {installed_hash(player.command, folder) or ''}"
    return target.version_hash(player) if player.version else target.bot_hash()


def joined(roster: Roster, target: Target, named: Sequence[tuple[str, Player]], warn: Callable[[str], None]) -> Roster:
    """With those that it does not have yet. A name that now means another program gets a number."""
    for name, player in named:
        program = _program(target, player)
        same = [each.entry.name for each in roster.members if (each.entry.player, each.program) == (player, program)]
        if same:
            if same[0] != name:
                warn(f"Note: {name} is in the league already, as {same[0]}.")
            continue
        numbered = (f"{name} ({number})" for number in itertools.count(2))
        free = next(each for each in itertools.chain([name], numbered) if each not in roster.names)
        if free != name:
            warn(f"Note: {name} is another program than it was, so it joins as {free}.")
        member = Member(entry=pool_opponent(Opponent(free, player), {}), program=program)
        roster = roster.model_copy(update={"members": [*roster.members, member]})
    if len(roster.members) > MOST_PLAYERS:
        raise InputError(f"A league has at most {MOST_PLAYERS} players. Begin another with --name.")
    return roster


def present(roster: Roster, target: Target, warn: Callable[[str], None]) -> dict[int, Player]:
    """By their places: those that can still play as they joined. The others keep their games and their ratings."""
    players = {}
    for place, member in enumerate(roster.members):
        player = member.entry.player
        try:
            target.pin(player)
            has_other_knobs = (
                player.is_a_set and not player.bot and player.values.keys() != target.schema.by_name.keys()
            )
            if has_other_knobs or _program(target, player) != member.program:
                raise InputError("its program has changed since it joined")
        except InputError as error:
            warn(f"Warning: {member.entry.name} plays no more games: {str(error).splitlines()[0]}")
        else:
            players[place] = player
    return players
