"""A league: players that are fixed when they join, and games for the pairs that would most sharpen the ranking."""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import scipy
from pydantic import BaseModel

from params.errors import InputError
from sim.contract import Floats, Opponent, Player, Target
from sim.process import clock
from tuning.judge.ratings import Pair, bradley_terry, differences, rated
from tuning.judge.results import Ratings
from tuning.playing.arena import Arena, Ticket
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.settings import PoolOpponent
from tuning.store.leagues import StoredMatch
from tuning.study.setup import pool_opponent

MOST_PLAYERS = 200
SPREAD = 3.0  # logits, among players that have not met
MISFIT = 0.1  # logits by which a pair may differ from its ratings. So games are spread, and a circle can show.
SETTLED = 0.25  # the weight of a player whose place is sure, beside 1 for one whose place is not
ROUNDS, MATCHES_A_ROUND = 25, 16  # of a command
KEPT_SECONDS = 1.0  # of play on one job, in a part that is written down. A kill loses only the parts in play.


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
    return target.identity.bot_hash() if player.is_a_set else " ".join(target.rivals.hashes(player))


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
            target.rivals.pin(player)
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


def next_pairs(samples: Floats, scores: Floats, room: Floats, size: int, count: int, is_solo: bool) -> list[Pair]:
    """Up to `count` matches of `size` samples, each chosen as if those before it had been played.

    The tables are by first and second player, with the first before the second: the samples that each pair has had or
    is playing, the first's mean score, and the samples that it may still play.
    """
    samples, room = samples.copy(), room.copy()
    ratings = np.zeros(len(samples)) if is_solo else _ratings(samples, scores)
    gaps = ratings[:, None] - ratings
    # No game is taken to be a foregone conclusion, since the ratings may be wrong.
    per_sample = np.maximum(scipy.special.expit(gaps) * scipy.special.expit(-gaps), 0.01)

    def precisions(counts: Floats) -> Floats:
        return counts * per_sample / (1 + counts * per_sample * MISFIT**2)

    pairs: list[Pair] = []
    while len(pairs) < count and room.max() > 0:
        known = precisions(samples + samples.T)
        covariance = np.linalg.inv(np.diag(known.sum(axis=1) + SPREAD**-2) - known)
        variances = _of_differences(covariance)
        swapped = scipy.special.ndtr(-np.abs(gaps) / np.sqrt(variances + np.eye(len(gaps))))
        weights = np.clip(2 * (swapped.sum(axis=1) - 0.5), SETTLED, 1)
        added = precisions(samples + size) - precisions(samples)
        sharpening = added * _of_differences(covariance * weights @ covariance) / (1 + added * variances)
        first, second = divmod(int(np.argmax(np.where(room > 0, sharpening, -1))), len(samples))
        pairs.append((first, second))
        samples[first, second] += size
        room[first, second] -= size
    return pairs


def _ratings(samples: Floats, scores: Floats) -> Floats:
    met = np.nonzero(samples)
    if not len(met[0]):
        return np.zeros(len(samples))
    return bradley_terry(differences(list(zip(*met, strict=True)), len(samples)), scores[met], samples[met])[0]


def _of_differences(covariance: Floats) -> Floats:
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance, 0)


class League:
    def __init__(
        self, target: Target, names: Sequence[str], effort: str, seed: int, latest: Ratings | None = None
    ) -> None:
        self._known = latest.matches if latest else []
        self._target = target
        self._names = names
        self._effort = effort
        self._seed = seed
        self._parts: defaultdict[Pair, list[StoredMatch]] = defaultdict(list)
        # By first and second player.
        self._samples, self._asked, self._leads = np.zeros((3, len(names), len(names)))

    def _played(self, parts: Sequence[StoredMatch]) -> Played:
        seeds, scores = np.concatenate([part.seeds for part in parts]), np.hstack([part.scores for part in parts])
        return Played(seeds, scores, self._target.seats == 1, self._target.relative)

    def add(self, matches: Sequence[StoredMatch]) -> None:
        by_pair = defaultdict(list)
        for match in matches:
            by_pair[match.pair].append(match)
        for pair, parts in by_pair.items():
            self._parts[pair] += parts
            played = self._played(parts)
            self._samples[pair] += len(played.seeds)
            if not played.solo:
                self._leads[pair] += played.leads().sum()
        self._asked = np.maximum(self._asked, self._samples)

    def ratings(self) -> Ratings:
        played = {pair: self._played(parts) for pair, parts in sorted(self._parts.items())}
        found = rated(self._target, self._names, played, self._effort, self._known)
        self._known = found.matches
        return found

    def _seeds(self, pair: Pair) -> SeedStream:
        """Each pair has its own, and goes on where it stopped."""
        seed = int(np.random.SeedSequence([self._seed, *pair]).generate_state(1)[0])
        return SeedStream("compare", seed, int(self._asked[pair]), self._target.starts)

    def _round(self, players: Mapping[int, Player], size: int, left: int) -> list[tuple[Pair, Match]]:
        """Of at most `left` samples. A game that would only repeat an earlier one is not played."""
        is_present = np.isin(np.arange(len(self._names)), list(players))
        most = self._seeds((0, 1)).distinct if self._target.deterministic else np.inf
        room = np.where(np.triu(np.outer(is_present, is_present), 1), most - self._asked, 0)
        scores = (1 + self._leads / np.maximum(1, self._samples)) / 2
        matches = []
        for pair in next_pairs(self._asked, scores, room, size, MATCHES_A_ROUND, self._target.seats == 1):
            if count := int(min(size, left, most - self._asked[pair])):
                seeds = self._seeds(pair).take(count)
                matches.append((pair, Match(players[pair[0]], players[pair[1]], self._effort, seeds)))
                self._asked[pair] += count
                left -= count
        return matches

    def play(
        self,
        arena: Arena,
        players: Mapping[int, Player],
        games: int | None,
        seconds: float | None,
        keep: Callable[[StoredMatch], None],
    ) -> None:
        """`players` are those that can play, by their places. One round is asked for while another is in play."""
        unit = games_per_sample(self._target)
        began, asked_before = clock.now(), self._asked.sum()
        rounds: deque[list[tuple[Pair, Ticket]]] = deque()
        while True:
            sample_seconds = unit * (arena.game_seconds(self._effort) or seconds or KEPT_SECONDS)
            if games:
                budget = games // unit
                left = budget - int(self._asked.sum() - asked_before)
            else:
                assert seconds
                slots = max(1, arena.workers.slots())
                budget = int(seconds * slots / sample_seconds)
                time_left = began + seconds - clock.now()
                left = int(time_left * slots / sample_seconds - self._asked.sum() + self._samples.sum())
                if time_left > 0 and not rounds:
                    left = max(left, slots // unit, 1)
            size = max(1, budget // (ROUNDS * MATCHES_A_ROUND))
            part = max(1, int(KEPT_SECONDS / sample_seconds))
            matches = self._round(players, size, left) if left > 0 else []
            if matches:
                rounds.append(
                    [
                        (pair, arena.submit(match.part(at, at + part)))
                        for pair, match in matches
                        for at in range(0, len(match.seeds), part)
                    ]
                )
            elif not rounds:
                return
            if len(rounds) > 1 or not matches:
                for pair, ticket in rounds.popleft():
                    played = arena.result(ticket)
                    stored = StoredMatch(pair, played.seeds, played.scores)
                    keep(stored)
                    self.add([stored])
