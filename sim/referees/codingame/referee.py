"""`[match] codingame`: its keys, and a trial of whether the referee can be trusted."""

import glob
import math
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
from pydantic import Field

from params.errors import InputError, blaming, printable, shown
from sim.build.snapshot import content_hash
from sim.config import MatchSection
from sim.contract import Player
from sim.process import clock
from sim.referees.base import ProgramReferee, Setup
from sim.referees.codingame.host import Answer, Bots, CodinGameHost, Jvm, RefereeFailed, Turn, host_launch
from sim.referees.hosting import Game, Hosts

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


class CodinGameReferee(ProgramReferee[CodinGameKeys]):
    keys = CodinGameKeys
    bears_load = True

    def __init__(self, setup: Setup[CodinGameKeys]) -> None:
        super().__init__(setup)
        with blaming("match.codingame"):
            self._class_path = class_path = self.match.class_path(setup.folder)
            files = [each for path in class_path for each in (path, *sorted(path.rglob("*"))) if each.is_file()]
            self.identity = [content_hash(path).hex() for path in files]
            setup.snapshot.pin_files(files, movable=False)
            launch = host_launch(class_path, self.match.league, setup.folder)
            host = CodinGameHost(launch, self.match.time_scale, setup.timeout)
            try:
                with host.jvms.member() as jvm:
                    host.afresh = self._keeps_state(jvm)
            except RefereeFailed as error:
                raise InputError(printable(self._why_it_failed(error))) from None
        self.hosts = Hosts(host)

    def _keeps_state(self, jvm: Jvm) -> bool:
        """A game's static fields live on in the JVM. If they change the next game, each gets its classes anew."""
        turns, scores = self._recorded_game(jvm)
        if self._repeats(jvm, turns, scores, afresh=False):
            return False
        if self._repeats(jvm, turns, scores, afresh=True):
            self.notes.append("the referee keeps state between games, so each loads it anew, which is slower.")
            return True
        raise InputError(
            "the referee played another game on the same seed and the same moves, so games cannot be paired or "
            "replayed. Have it take all its chance from gameManager.getSeed() or getRandom()."
        )

    def _why_it_failed(self, error: RefereeFailed) -> str:
        if "SoloGameManager" in error.stderr or self._plays_solo():
            return (
                "this is a solo game of CodinGame's SDK, such as an optimisation puzzle, and those are not supported. "
                "Tune the bot as a solver, with the game's test cases as its inputs."
            )
        return (
            f"the referee {error.reason} in league {self.match.league}. If it has fewer leagues, name its last: "
            "--game codingame:GAME.jar@2, or league = 2 in a tune.toml. Else check the number of players. Give the "
            f"jar of a game built on CodinGame's SDK, with its libraries in it or listed beside it.\n{error.stderr}"
        )

    def _plays_solo(self) -> bool:
        launch = host_launch(self._class_path, self.match.league, self.setup.folder, mode="solo")
        with suppress(RefereeFailed), closing(Jvm(launch, 60)) as jvm:
            return len(jvm.play(1, TRIAL_SEED, lambda turn: None, afresh=False).scores) == 1
        return False

    def _recorded_game(self, jvm: Jvm) -> tuple[list[tuple[Turn, Answer | None]], list[float]]:
        source = self.setup.source
        player = Player(self.setup.plain_values(), speed=source.marked.top_speed if source else 1)
        players = [player] * self.match.players
        turns: list[tuple[Turn, Answer | None]] = []
        with self.batch(players, "", np.array([TRIAL_SEED])) as batch, ExitStack() as cleanup:
            bots = Bots(Game(batch, 0, players, cleanup).bots, self.match.time_scale, self.setup.timeout, cleanup)
            began = math.inf

            def ask(turn: Turn) -> Answer | None:
                nonlocal began
                began = min(began, clock.now())
                turns.append((turn, bots.ask(turn) if clock.now() - began < TRIAL_SECONDS else None))
                return turns[-1][1]

            return turns, jvm.play(self.match.players, TRIAL_SEED, ask, afresh=False).scores

    def _repeats(
        self, jvm: Jvm, turns: Sequence[tuple[Turn, Answer | None]], scores: list[float], afresh: bool
    ) -> bool:
        asked: list[Turn] = []

        def ask(turn: Turn) -> Answer | None:
            asked.append(turn)
            is_as_before = len(asked) <= len(turns) and turns[len(asked) - 1][0] == turn
            return turns[len(asked) - 1][1] if is_as_before else None

        again = jvm.play(self.match.players, TRIAL_SEED, ask, afresh).scores
        return again == scores and asked == [turn for turn, _ in turns]
