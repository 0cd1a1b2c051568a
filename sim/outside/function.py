"""Games that are a Python function. Each runs in a helper process, so it can use a core, time out and crash."""

import sys
from collections.abc import Sequence
from multiprocessing import Pipe
from os.path import abspath
from pathlib import Path

import numpy as np

from params.errors import InputError, shown
from sim.contract import VOID, Fault, Floats, Outcomes, Player, Seeds
from sim.machine import clock
from sim.outside.pool import Pool
from sim.outside.process import Launch, Program, ProgramError
from sim.outside.referee import Referee, Setup

HOST = Path(__file__).with_name("function_host.py")
IMPORT_SECONDS = 120
GRACE_SECONDS = 1.0  # for a host to report its own time-out

Report = tuple[Sequence[float] | Floats, tuple[str, str] | None, bool]  # scores, a failure, and whether the host ends


class HostLost(Exception):
    def __init__(self, reason: str, stderr: str, reported: bool) -> None:
        """`reported`: it said which game it was playing."""
        self.reason, self.stderr, self.reported = reason, stderr, reported


class Host:
    def __init__(self, folder: Path, loading: tuple[object, ...]) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", "-B", str(HOST), str(theirs.fileno())]
            self._program = Program(Launch(command, str(folder) if folder.is_dir() else None), keep=[theirs.fileno()])
        try:
            self.send(loading)
            if failure := self.receive(IMPORT_SECONDS)[1]:
                raise HostLost(*failure, reported=True)
        except BaseException:
            self.close()
            raise

    def send(self, message: tuple[object, ...]) -> None:
        try:
            self._connection.send(message)
        except OSError:
            raise self._lost() from None

    def receive(self, seconds: float) -> Report:
        try:
            self._program.wait_for(self._connection.fileno(), clock.now() + seconds)
            return self._connection.recv()
        except ProgramError as error:
            raise HostLost(str(error), self._program.stderr.text(), reported=False) from None
        except (EOFError, OSError):
            raise self._lost() from None

    def _lost(self) -> HostLost:
        return HostLost(self._program.how_it_ended(clock.now() + 0.2), self._program.stderr.text(), reported=False)

    def close(self) -> None:
        self._program.close()
        self._connection.close()


def _seat(player: Player) -> tuple[object, ...]:
    if not player.probes:
        return player.values, [], b""
    knobs = [(knob.name, knob.options or (int if knob.kind == "int" else None)) for knob in player.probes.knobs]
    return player.values, knobs, player.probes.table.tobytes()


class FunctionReferee(Referee):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._hosts = Pool(self._new_host)
        self._function: bytes | tuple[str, str]
        if setup.function:
            self._function, self._search_path = setup.function, list(sys.path)
            return
        file, _, name = (setup.config.match.python or "").strip().rpartition(":")
        if not (setup.folder / file).is_file():
            raise InputError(f'match.python: there is no file {shown(file or name)}. Write it like "game.py:play".')
        setup.commands["match.python"] = file, name
        path = Path(abspath(setup.folder / file))
        self._function, self._search_path = (str(path), name), [str(path.parent)]

    def _new_host(self) -> Host:
        sources = {str(path): content for path, content in self.setup.snapshot.contents.items() if path.suffix == ".py"}
        loading = self._search_path, sources, self._function, self.setup.config.match.batched, self.setup.timeout
        return Host(self.setup.folder, loading)

    def check(self) -> None:
        try:
            with self._hosts.member():
                pass
        except HostLost as error:
            raise InputError(
                f"match.python: loading it {error.reason}. Correct that and try again.\n{error.stderr}".strip()
            ) from None

    def close(self) -> None:
        self._hosts.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        scores, faults = np.full((len(seeds), len(players)), VOID), list[Fault]()
        spans = [(0, len(seeds))]
        while spans:
            start, stop = spans.pop()
            spans += reversed(self._play_span(players, seeds, start, stop, scores, faults)) if start < stop else []
        return Outcomes(scores, faults).with_failed_scores(self.setup.config.match.failure_scores)

    def _play_span(
        self, players: Sequence[Player], seeds: Seeds, start: int, stop: int, scores: Floats, faults: list[Fault]
    ) -> list[tuple[int, int]]:
        """Returns what is left to play. A failure that could be any of several games' is found by halving."""
        batched, rows = self.setup.config.match.batched, slice(start, stop)
        try:
            with self._hosts.member() as host:
                host.send(([_seat(player.part(rows)) for player in players], seeds[rows].astype(np.int64).tobytes()))
                while start < stop:
                    found, failure, ends = host.receive(self.setup.timeout + GRACE_SECONDS * (not batched))
                    count = np.size(found) // len(players)
                    scores[start : start + count], start = np.reshape(found, (count, len(players))), start + count
                    if failure and ends:
                        raise HostLost(*failure, reported=True)
                    if failure and batched and stop - start > 1:
                        return [(start, (start + stop) // 2), ((start + stop) // 2, stop)]
                    if failure:
                        faults.append(Fault(None, *failure, row=start))
                        start += 1
        except HostLost as error:
            if not error.reported and stop - start > 1:
                cut = (start + stop) // 2
                return [(start, cut), (cut, stop)] if batched else [(row, row + 1) for row in range(start, stop)]
            faults.append(Fault(None, error.reason, error.stderr, start))
            return [(start + 1, stop)]
        return []
