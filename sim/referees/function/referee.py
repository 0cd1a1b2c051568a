"""Games that are a Python function. Each runs in a helper process, so it can use a core, time out and crash."""

import hashlib
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from os.path import abspath
from pathlib import Path

import numpy as np

from params.errors import InputError, shown
from params.schema import Values
from sim.config import MatchSection
from sim.contract import VOID, Fault, Floats, Outcomes, Player, Seeds
from sim.process import clock
from sim.process.pool import Helper, HelperLost, Pool
from sim.referees.base import Referee, Setup
from sim.referees.function.sending import sent

HOST = Path(__file__).with_name("host.py")
IMPORT_SECONDS = 120
GRACE_SECONDS = 1.0  # for a host to report its own time-out
REPLAY_SECONDS = 1.0  # after which no more of these are played. No search or verdict has such seeds.
REPLAYED_SEEDS = np.split(2**31 - 2**26 + 7919 * np.arange(64), [4, 16])

Report = tuple[Sequence[float] | Floats, tuple[str, str] | None, bool]  # scores, a failure, and whether the host ends


class ReportedEnd(HelperLost):
    """The host said in which game it was ending."""


def _seat(player: Player) -> tuple[object, ...]:
    if not player.probes:
        return player.values, [], b""
    knobs = [(knob.name, knob.options or (int if knob.kind == "int" else None)) for knob in player.probes.knobs]
    return player.values, knobs, player.probes.table.tobytes()


class FunctionKeys(MatchSection):
    key = "python"
    purpose = "a Python function"

    python: str
    batched: bool = False


class FunctionReferee(Referee[FunctionKeys]):
    keys = FunctionKeys

    def __init__(self, setup: Setup[FunctionKeys]) -> None:
        super().__init__(setup)
        self._hosts = Pool(self._new_host)
        self._code_hash = ""
        self._function: bytes | tuple[str, str] = self._from_caller() if setup.function else self._from_file()
        try:
            with self._hosts.member():
                pass
        except HelperLost as error:
            raise InputError(
                f"match.python: loading it {error.reason}. Correct that and try again.\n{error.stderr}".strip()
            ) from None

    def _from_caller(self) -> bytes:
        try:
            function = sent(self.setup.function)
        except Exception as error:
            raise InputError(
                f"it cannot be sent to the processes that play it: {error}. Open files and locks inside the function."
            ) from error
        self.setup.snapshot.pin_files(path for path in map(Path, function.files) if path.is_file())
        self._search_path = list(sys.path)
        self._code_hash = function.code_hash
        return function.pickle

    def _from_file(self) -> tuple[str, str]:
        file, _, name = self.match.python.strip().rpartition(":")
        path = Path(abspath(self.setup.folder / file))
        if not path.is_file():
            raise InputError(f'match.python: there is no file {shown(file or name)}. Write it like "game.py:play".')
        self.setup.snapshot.pin([file], self.setup.folder)
        self._search_path = [str(path.parent)]
        self.identity = (file, name)
        return str(path), name

    def fingerprint(self, values: Values) -> dict[str, str]:
        """The data that a function uses cannot be listed, but shows in its games, if those repeat."""
        if not self.setup.function:
            return {}
        nudged = self.schema.nudged(values, (knob for knob in self.schema if not knob.held))
        players = [Player(nudged), *[Player(values)] * (self.match.players - 1)]
        parts = {"function": self._code_hash}
        deadline = clock.now() + REPLAY_SECONDS
        for part, seeds in enumerate(REPLAYED_SEEDS if self.setup.config.bot.deterministic is not False else ()):
            first, again = (self.play(players, "", seeds).scores for _ in range(2))
            if not np.array_equal(first, again, equal_nan=True):
                return {"function": self._code_hash}
            parts[f"games {part}"] = hashlib.sha256(first.tobytes()).hexdigest()[:16]
            if clock.now() > deadline:
                break
        return parts

    def _new_host(self) -> Helper[Report]:
        sources = {str(path): content for path, content in self.setup.snapshot.contents.items() if path.suffix == ".py"}
        loading = self._search_path, sources, self._function, self.match.batched, self.setup.timeout
        host = Helper[Report](["-B", str(HOST)], str(self.setup.folder) if self.setup.folder.is_dir() else None)
        with ExitStack() as if_it_fails:
            if_it_fails.callback(host.close)
            host.send(loading)
            _, failure, _ = host.receive(IMPORT_SECONDS)
            if failure:
                raise ReportedEnd(*failure)
            if_it_fails.pop_all()
        return host

    def close(self) -> None:
        self._hosts.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        scores = np.full((len(seeds), len(players)), VOID)
        faults = list[Fault]()
        spans = [(0, len(seeds))]
        while spans:
            start, stop = spans.pop()
            spans += reversed(self._play_span(players, seeds, start, stop, scores, faults)) if start < stop else []
        return Outcomes(scores, faults).with_failed_scores(self.match.failure_scores)

    def _play_span(
        self, players: Sequence[Player], seeds: Seeds, start: int, stop: int, scores: Floats, faults: list[Fault]
    ) -> list[tuple[int, int]]:
        """Returns what is left to play. A failure that could be any of several games' is found by halving."""
        batched = self.match.batched
        rows = slice(start, stop)
        try:
            with self._hosts.member() as host:
                host.send(([_seat(player.part(rows)) for player in players], seeds[rows].astype(np.int64).tobytes()))
                while start < stop:
                    found, failure, ends = host.receive(self.setup.timeout + (0 if batched else GRACE_SECONDS))
                    count = np.size(found) // len(players)
                    scores[start : start + count] = np.reshape(found, (count, len(players)))
                    start = start + count
                    if failure and ends:
                        raise ReportedEnd(*failure)
                    if failure and batched and stop - start > 1:
                        return [(start, (start + stop) // 2), ((start + stop) // 2, stop)]
                    if failure:
                        faults.append(Fault(None, *failure, row=start))
                        start += 1
        except HelperLost as error:
            if not isinstance(error, ReportedEnd) and stop - start > 1:
                cut = (start + stop) // 2
                return [(start, cut), (cut, stop)] if batched else [(row, row + 1) for row in range(start, stop)]
            faults.append(Fault(None, error.reason, error.stderr, start))
            return [(start + 1, stop)]
        return []
