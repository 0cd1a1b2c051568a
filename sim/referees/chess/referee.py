"""`game = "chess"`: checks the engines and the book, and hands each game to a host."""

import hashlib
import json
import os
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from params.errors import InputError, blaming
from params.files import is_empty_or
from params.schema import Value, Values, as_text
from sim.config import Config
from sim.contract import GIT, Player, Seeds
from sim.referees.base import ProgramReferee, Setup
from sim.referees.chess.engine import Declared
from sim.referees.chess.keys import LIMIT, ChessKeys, DrawRule, Opening, Request, ResignRule, Rules, Seat, parsed_limit
from sim.referees.hosting import Hosts

SHARED_SETTINGS = ("hash", "threads", "uci_chess960")  # of bot.options, those that other engines get too
LONGEST_OPENING = 40  # plies


def _as_texts(values: Mapping[str, Value]) -> dict[str, str]:
    return {
        name: as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
        for name, value in values.items()
    }


def _most_threads(config: Config) -> int:
    defaults = {name: knob.default for name, knob in config.params.items()}
    tables = [config.bot.options, defaults, *(each.options for each in config.opponent)]
    tables += [each.set for each in config.effort]
    counts = [value for table in tables for name, value in table.items() if name.lower() == "threads"]
    return max([1, *(int(count) for count in counts if not isinstance(count, str))])


class ChessReferee(ProgramReferee[ChessKeys]):
    keys = ChessKeys
    passes_values = False  # they are set as options

    def __init__(self, setup: Setup[ChessKeys]) -> None:
        super().__init__(setup)
        config, match = setup.config, setup.match
        self._limits = match.limits(config)
        self.cores_per_game = _most_threads(config)
        is_timed = any(parsed_limit(text or match.limit).timed for text in ("", *self._limits.values()))
        self.deterministic = not is_timed and self.cores_per_game == 1
        from sim.referees.chess.host import ChessHost  # it needs the extra

        self.hosts = Hosts(ChessHost())
        self._book: list[Opening] = []
        self._rules = Rules(
            draw=cast(DrawRule, match.draw.model_dump()) if match.draw else None,
            resign=cast(ResignRule, match.resign.model_dump()) if match.resign else None,
            maxmoves=match.maxmoves,
            chess960=_as_texts({name.lower(): value for name, value in config.bot.options.items()}).get("uci_chess960")
            == "true",
            timeout=setup.timeout,
            margin=match.timemargin / 1000,
            restart=match.restart,
            pgn=str(setup.folder / match.pgn) if match.pgn else None,
        )
        self._check()

    def _check(self) -> None:
        book = self.match.openings
        if book is not None:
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
                    declared = Declared(self.setup.launch(f"opponent[{number}].command"), self.setup.timeout)
                    for name, value in opponent.options.items():
                        declared[name].check(value)

    def _read_book(self, name: str) -> None:
        from sim.referees.chess.openings import MOST_OPENINGS, read_book

        book, entries = read_book(self.setup.folder / name, self._rules["chess960"], self.match.plies)
        self.start_names = list(book)
        self._book = list(book.values())
        self.identity = [json.dumps(self._book)]
        if entries > MOST_OPENINGS:
            self.notes.append(f"{MOST_OPENINGS:,} of the book's {entries:,} openings are used, evenly spread.")
        if not self.match.plies and statistics.median(len(moves) for _, moves in self._book) > LONGEST_OPENING:
            raise InputError(
                f"{name} seems to hold whole games, so play would start where each ended. Cut them with, say, "
                "plies = 16 in [match], or give a large number to keep them whole."
            )

    def _check_own_engine(self) -> None:
        setup, settings = self.setup, self.setup.config.bot.options
        with blaming("bot.command"), setup.programs([Player(setup.plain_values())]) as (engine,):
            declared = Declared(engine, setup.timeout)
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
        self.identity = [*self.identity, json.dumps([settings, self._limits]), declared.name]
        with blaming("[params]"):
            fitted = {
                knob.name: declared[knob.name].fitted(knob) for knob in setup.schema if self._is_option(knob.name)
            }
        if rounded := [name for name, knob in fitted.items() if knob.default != setup.schema[name].default]:
            self.notes.append(f"the engine takes only whole numbers for {', '.join(rounded)}, so they were rounded.")
        self.schema = replace(setup.schema, knobs=tuple(fitted.get(knob.name, knob) for knob in setup.schema))

    def check_player(self, player: Player) -> None:
        with self.setup.programs([player]) as (engine,):
            Declared(engine, self.setup.timeout)

    def _is_option(self, name: str) -> bool:
        is_limit = name == LIMIT and name not in self.setup.config.params
        return not is_limit and not self._is_marked(name)

    def _is_marked(self, name: str) -> bool:
        """Such a number is built into the engine."""
        return self.setup.source is not None and name in self.setup.source.marked.knobs

    def _options(self, values: Mapping[str, Value]) -> Values:
        return {name: value for name, value in values.items() if self._is_option(name)}

    def _seat(self, player: Player) -> Seat:
        settings = _as_texts(self.setup.config.bot.options)
        if player.command:
            values = {}
            settings = {name: text for name, text in settings.items() if name.lower() in SHARED_SETTINGS}
            settings = settings | _as_texts(player.values)
            label = "opponent"
        else:
            values = _as_texts(self._options(player.values))
            label = self._label(player) if self._rules["pgn"] else ""
        return Seat(settings=settings, values=values, label=label)

    def _label(self, player: Player) -> str:
        if player.version:
            return player.version[:14] if player.version.startswith(GIT) else Path(player.version).name
        values = player.values
        if all(values[knob.name] == knob.default for knob in self.schema if not knob.held):
            return "default"
        return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]

    def details(self, players: Sequence[Player], effort: str, seeds: Seeds) -> list[Request]:
        return [
            Request(
                seats=[self._seat(player.in_game(row)) for player in players],
                seed=seed,
                opening=self._book[seed % len(self._book)] if self._book else None,
                limit=self._limits.get(effort) or self.match.limit,
                rules=self._rules,
            )
            for row, seed in enumerate(seeds.tolist())
        ]
