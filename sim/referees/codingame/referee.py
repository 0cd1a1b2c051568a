"""We start the bots and own the clock. The game's own classes, unmodified, do the rest."""

import glob
import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from pydantic import Field

from params.errors import InputError, blaming, printable, shown
from sim.build.snapshot import content_hash
from sim.config import MatchSection
from sim.contract import FORFEIT, VOID, Fault, GameResult, Player
from sim.process import clock
from sim.process.launch import Launch
from sim.process.pool import Pool
from sim.process.program import Program, ProgramError
from sim.referees.base import ProgramReferee, Setup
from sim.referees.codingame.jvm import Answer, Jvm, RefereeFailed, Turn, host_launch

TOP_LEAGUE = 19  # the highest that the SDK allows. Games play their full rules from some league on.
TRIAL_SEED = 2**31 - 2**24  # no search or verdict has it
TRIAL_SECONDS = 3  # after which the bots of the trial game give no more answers


class CodinGameKeys(MatchSection):
    key = "codingame"
    purpose = "a game built on CodinGame's SDK"

    players: int = Field(2, ge=2, le=8)
    codingame: str | list[str]
    league: int = Field(TOP_LEAGUE, ge=1, le=TOP_LEAGUE)

    def class_path(self, folder: Path) -> list[Path]:
        found = []
        for entry in [self.codingame] if isinstance(self.codingame, str) else self.codingame or [""]:
            pattern = glob.escape(entry).replace("[*]", "*")
            names = sorted(glob.glob(pattern, root_dir=folder)) if "\0" not in entry else []
            if not names:
                raise InputError(f"there is no {shown(entry)} in {folder}. Build the game's jar, or correct the path.")
            found += [folder / name for name in names]
        return found


class Bots:
    """One game's programs. Each starts when it is first asked, so start-up counts against its own first turn alone."""

    def __init__(self, launches: Sequence[Launch], time_scale: float, timeout: float, cleanup: ExitStack) -> None:
        self._launches = launches
        self._time_scale = time_scale or math.inf
        self._seconds_left = [timeout / len(launches)] * len(launches)
        self._cleanup = cleanup
        self._programs: dict[int, Program] = {}
        self.faults: dict[int, Fault] = {}  # by seat

    def ask(self, turn: Turn) -> Answer | None:
        seat = turn.seat
        if seat in self.faults:
            return None if turn.lines_wanted else Answer([], 0)
        try:
            if seat not in self._programs:
                self._programs[seat] = self._cleanup.enter_context(Program(self._launches[seat]))
            self._programs[seat].send("".join(f"{line}\n" for line in turn.prompt))
            limit = min(max(turn.seconds, 1e-3) * self._time_scale, self._seconds_left[seat])
            lines, seconds = self._programs[seat].read_answer(turn.lines_wanted, limit)
        except ProgramError as error:
            stderr = self._programs[seat].stderr.text() if seat in self._programs else ""
            self.faults[seat] = Fault(seat, str(error), stderr)
            return None
        self._seconds_left[seat] -= seconds
        return Answer(lines, seconds / self._time_scale)  # a referee may keep a clock of its own by this


class CodinGameReferee(ProgramReferee[CodinGameKeys]):
    keys = CodinGameKeys
    bears_load = True

    def __init__(self, setup: Setup[CodinGameKeys]) -> None:
        super().__init__(setup)
        self._afresh = False
        with blaming("match.codingame"):
            class_path = self.match.class_path(setup.folder)
            files = [each for path in class_path for each in (path, *sorted(path.rglob("*"))) if each.is_file()]
            self.identity = [content_hash(path).hex() for path in files]
            setup.snapshot.pin_files(files, movable=False)
            launch = host_launch(class_path, self.match.league, setup.folder)
            self._jvms = Pool(partial(Jvm, launch, max(setup.timeout, 60)))
            with ExitStack() as if_it_fails:
                if_it_fails.callback(self.close)
                self._try_a_game()
                if_it_fails.pop_all()

    def _try_a_game(self) -> None:
        """A game's static fields live on in the JVM. If they change the next game, each gets its classes anew."""
        try:
            with self._jvms.member() as jvm:
                turns, scores = self._recorded_game(jvm)
                if self._repeats(jvm, turns, scores):
                    return
                self._afresh = True
                if self._repeats(jvm, turns, scores):
                    self.notes.append("the referee keeps state between games, so each loads it anew, which is slower.")
                    return
        except RefereeFailed as error:
            raise InputError(
                printable(
                    f"the referee {error.reason}. Give the jar of a game built on CodinGame's SDK, with its libraries "
                    f"in it or listed beside it, and check match.league and match.players.\n{error.stderr}"
                )
            ) from None
        raise InputError(
            "the referee played another game on the same seed and the same moves, so games cannot be paired or "
            "replayed. Have it take all its chance from gameManager.getSeed() or getRandom()."
        )

    def _recorded_game(self, jvm: Jvm) -> tuple[list[tuple[Turn, Answer | None]], list[float]]:
        source = self.setup.source
        player = Player(self.setup.plain_values(), speed=source.marked.top_speed if source else 1)
        turns: list[tuple[Turn, Answer | None]] = []
        with self.launches([player] * self.match.players) as (launches, _), ExitStack() as cleanup:
            bots = Bots(launches, self.match.time_scale, self.setup.timeout, cleanup)
            began = math.inf

            def ask(turn: Turn) -> Answer | None:
                nonlocal began
                began = min(began, clock.now())
                turns.append((turn, bots.ask(turn) if clock.now() - began < TRIAL_SECONDS else None))
                return turns[-1][1]

            return turns, jvm.play(self.match.players, TRIAL_SEED, ask, afresh=False)

    def _repeats(self, jvm: Jvm, turns: Sequence[tuple[Turn, Answer | None]], scores: list[float]) -> bool:
        asked: list[Turn] = []

        def ask(turn: Turn) -> Answer | None:
            asked.append(turn)
            is_as_before = len(asked) <= len(turns) and turns[len(asked) - 1][0] == turn
            return turns[len(asked) - 1][1] if is_as_before else None

        again = jvm.play(self.match.players, TRIAL_SEED, ask, self._afresh)
        return again == scores and asked == [turn for turn, _ in turns]

    def close(self) -> None:
        self._jvms.close()

    def game(self, players: Sequence[Player], effort: str, seed: int) -> GameResult:
        """A JVM may die of what earlier games left in it, so a game that fails is played again in a new one."""
        with self.launches(players) as (launches, _):
            try:
                return self._game(launches, seed, is_second_try=False)
            except RefereeFailed:
                pass
            try:
                return self._game(launches, seed, is_second_try=True)
            except RefereeFailed as error:
                return [VOID] * len(players), [Fault(None, error.reason, error.stderr)]

    def _game(self, launches: Sequence[Launch], seed: int, is_second_try: bool) -> GameResult:
        with self._jvms.member(new=is_second_try) as jvm, ExitStack() as cleanup:
            bots = Bots(launches, self.match.time_scale, self.setup.timeout, cleanup)
            scores = jvm.play(len(launches), seed, bots.ask, self._afresh)
        scores = [FORFEIT if seat in bots.faults else score for seat, score in enumerate(scores)]
        return scores, list(bots.faults.values())
