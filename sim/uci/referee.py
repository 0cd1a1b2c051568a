"""`game = "chess"`: checks the engines and the book, and hands each game to a helper process."""

import hashlib
import json
import math
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from params.errors import InputError
from params.files import blaming, is_empty_or
from params.schema import Value, Values, as_text
from sim.contract import FORFEIT, VOID, Fault, GameResult, Outcomes, Player, Seeds
from sim.outside.config import LIMIT
from sim.outside.pool import Pool
from sim.outside.process import Launch, ProgramError
from sim.outside.referee import Referee, Setup, as_variables
from sim.outside.resident import Resident
from sim.uci.discovery import Declared
from sim.uci.limits import parsed_limit
from sim.uci.messages import DrawRule, Ending, Opening, Request, ResignRule, Rules, Seat

DEFAULT_LIMIT = "nodes=10000"
HOST = Launch([sys.executable, "-P", "-m", "sim.uci.host"])
SHARED_SETTINGS = ("hash", "threads", "uci_chess960")  # of bot.options, those that other engines get too


def _as_texts(values: Mapping[str, Value]) -> dict[str, str]:
    return {
        name: as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
        for name, value in values.items()
    }


class ChessReferee(Referee):
    seats_programs = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        config, match = setup.config, setup.config.match
        if not find_spec("chess"):
            raise InputError("chess needs python-chess. Install it with: pip install chess")
        if setup.seats != 2 or match.symmetric:
            raise InputError("chess has two players, and White moves first. Remove match.players and match.symmetric.")
        setup.declare_bot()
        self._limits = {each.name: str(each.limit or each.set.get(LIMIT, "")) for each in config.effort}
        self._usual_limit = DEFAULT_LIMIT if match.limit is None else match.limit
        with blaming("match.limit"):
            timed = parsed_limit(self._usual_limit).timed
        for name, text in self._limits.items():
            with blaming(f"The effort '{name}'"):
                timed |= parsed_limit(text or self._usual_limit).timed
        self.deterministic, self._hosts, self._book = not timed, Pool(Resident), list[Opening]()
        self._rules = Rules(
            draw=cast(DrawRule, match.draw.model_dump()) if match.draw else None,
            resign=cast(ResignRule, match.resign.model_dump()) if match.resign else None,
            maxmoves=match.maxmoves,
            chess960=_as_texts({name.lower(): value for name, value in config.bot.options.items()}).get("uci_chess960")
            == "true",
            timeout=setup.timeout,
            margin=match.timemargin / 1000,
            pgn=str(setup.folder / match.pgn) if match.pgn else None,
        )

    def check(self) -> None:
        if (book := self.setup.config.match.openings) is not None:
            with blaming("match.openings"):
                self._read_book(book)
        if (pgn := self._rules["pgn"]) and (
            os.path.isdir(pgn) or not os.access(pgn if os.path.exists(pgn) else os.path.dirname(pgn), os.W_OK)
        ):
            raise InputError(f"match.pgn: cannot write {pgn}. Name a file in a folder that exists.")
        if pgn and book and os.path.realpath(pgn) == os.path.realpath(self.setup.folder / book):
            raise InputError("match.pgn names the book, which games would be added to. Name another file.")
        if pgn and not is_empty_or(Path(pgn), lambda head: head.lstrip("\ufeff \n").startswith("[Event")):
            raise InputError(f"match.pgn: {pgn} is no PGN, and games would be added to it. Name another file.")
        self._check_own_engine()
        for number, opponent in enumerate(self.setup.config.opponent, 1):
            if opponent.command is not None:
                with blaming(f"opponent[{number}]"):
                    declared = Declared(self.setup.launch(f"opponent[{number}].command"))
                    for name, value in opponent.options.items():
                        declared[name].check(value)

    def _read_book(self, name: str) -> None:
        from sim.uci.openings import MOST_OPENINGS, read_book

        book, entries = read_book(self.setup.folder / name, self._rules["chess960"])
        self.start_names, self._book = list(book), list(book.values())
        self.setup.identity.append(json.dumps(self._book))
        if entries > MOST_OPENINGS:
            self.setup.notes.append(f"{MOST_OPENINGS:,} of the book's {entries:,} openings are used, evenly spread.")

    def _check_own_engine(self) -> None:
        setup, settings = self.setup, self.setup.config.bot.options
        with blaming("bot.command"):
            declared = Declared(self._own_launch(setup.plain_values()))
        knobs = {knob.name.lower() for knob in setup.schema}
        with blaming("bot.options"):
            for name, value in settings.items():
                if name.lower() in knobs:
                    raise InputError(f"{name} is a knob too. Remove it here, or from [params].")
                declared[name].check(value)
        for effort in setup.config.effort:
            with blaming(f"The effort '{effort.name}'"):
                for name, value in self._options(effort.set).items():
                    declared[name].check(value)
        setup.identity += [json.dumps([settings, self._limits]), declared.name]
        with blaming("[params]"):
            fitted = {
                knob.name: declared[knob.name].fitted(knob) for knob in setup.schema if self._is_option(knob.name)
            }
        if rounded := [name for name, knob in fitted.items() if knob.default != setup.schema[name].default]:
            setup.notes.append(f"the engine takes only whole numbers for {', '.join(rounded)}, so they were rounded.")
        setup.schema = replace(setup.schema, knobs=tuple(fitted.get(knob.name, knob) for knob in setup.schema))

    def check_player(self, player: Player) -> None:
        Declared(self.setup.snapshot.launch(Launch(player.command, player.folder)))

    def _is_option(self, name: str) -> bool:
        is_limit = name == LIMIT and name not in self.setup.config.params
        return not is_limit and not self._is_marked(name)

    def _is_marked(self, name: str) -> bool:
        """Such a number reaches the engine when it starts."""
        return self.setup.source is not None and name in self.setup.source.knobs

    def _options(self, values: Mapping[str, Value]) -> Values:
        return {name: value for name, value in values.items() if self._is_option(name)}

    def close(self) -> None:
        self._hosts.close()

    def _own_launch(self, values: Values) -> Launch:
        marked = {name: value for name, value in values.items() if self._is_marked(name)}
        return replace(self.setup.launch("bot.command"), environment=as_variables(marked))

    def _seat(self, player: Player) -> Seat:
        setup, settings = self.setup, _as_texts(self.setup.config.bot.options)
        if player.command:
            launch, values = setup.snapshot.launch(Launch(player.command, player.folder)), {}
            settings = {name: text for name, text in settings.items() if name.lower() in SHARED_SETTINGS}
            settings, label = settings | _as_texts(player.values), "opponent"
        else:
            launch, values = self._own_launch(player.values), _as_texts(self._options(player.values))
            label = self._label(player.values) if self._rules["pgn"] else ""
        return Seat(
            command=list(launch.command), folder=launch.folder, environment=dict(launch.environment),
            settings=settings, values=values, label=label,
        )  # fmt: skip

    def _label(self, values: Values) -> str:
        if all(values[knob.name] == knob.default for knob in self.setup.schema if not knob.held):
            return "default"
        return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        limit = self._limits.get(effort) or self._usual_limit
        return Outcomes.one_by_one(players, seeds, lambda seated, seed: self._game(seated, seed, limit))

    def _game(self, players: Sequence[Player], seed: int, limit: str) -> GameResult:
        opening = self._book[seed % len(self._book)] if self._book else None
        request = Request(
            seats=list(map(self._seat, players)), seed=seed, opening=opening, limit=limit, rules=self._rules
        )
        with self._hosts.member() as host:
            try:  # the helper times every wait for an engine
                ending: Ending = json.loads(host.ask(HOST, json.dumps(request).encode(), math.inf))
            except ProgramError as error:
                fault = Fault(None, str(error), host.stderr())
                host.close()
                return [VOID, VOID], [fault]
        loser, stderr = ending["loser"], ending["stderr"]
        if loser is None:
            return [0.5, 0.5], []
        scores = [1.0, 1.0]
        scores[loser] = 0.0 if stderr is None else FORFEIT
        return scores, [] if stderr is None else [Fault(loser, ending["reason"], stderr)]
