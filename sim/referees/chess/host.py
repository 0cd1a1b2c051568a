"""One job's games, and the engines that it keeps between them."""

from collections.abc import Sequence
from datetime import date

import chess
import chess.pgn

from sim.contract import FORFEIT, Fault, GameResult
from sim.process import clock
from sim.process.launch import Launch
from sim.process.program import ProgramError
from sim.referees import hosting
from sim.referees.chess.adjudication import Adjudicator, ending_by_law
from sim.referees.chess.engine import Engine, last_score
from sim.referees.chess.keys import Clocks, Ending, Request, Seat, parsed_limit
from sim.referees.chess.openings import random_opening

MOST_ENGINES = 6
RESULTS = {None: "1/2-1/2", 0: "0-1", 1: "1-0"}  # by loser


class Forfeit(ProgramError):
    def __init__(self, reason: str, termination: str) -> None:
        super().__init__(reason)
        self.termination = termination


class Stable:
    """The engines that are alive and not in a game, the longest unused first."""

    def __init__(self) -> None:
        self._idle: list[tuple[Launch, Engine]] = []

    def take(self, launch: Launch) -> Engine | None:
        place = next((place for place, (own, _) in enumerate(self._idle) if own == launch), None)
        return None if place is None else self._idle.pop(place)[1]

    def put_back(self, launch: Launch, engine: Engine) -> None:
        self._idle.append((launch, engine))
        if len(self._idle) > MOST_ENGINES:
            self._idle.pop(0)[1].close()


class Game:
    def __init__(self, request: Request, launches: Sequence[Launch], stable: Stable) -> None:
        self._request = request
        self._rules = request["rules"]
        self._stable = stable
        fen, moves = request["opening"] or random_opening(request["seed"], self._rules["chess960"])
        self._moves = list(moves)
        self._board = chess.Board(fen, chess960=self._rules["chess960"])
        self._position = "position startpos" if fen == chess.STARTING_FEN else f"position fen {fen}"
        for move in self._moves:
            self._board.push_uci(move)
        self._launches = launches
        self._engines: dict[int, Engine] = {}
        self._side = 0  # that is being waited for
        self._has_recovered = False  # the engine that lost on time can play on

    def played(self) -> Ending:
        try:
            for side, seat in enumerate(self._request["seats"]):
                self._side = side
                self._seat(seat)
            ending = self._to_the_end()
        except ProgramError as error:
            stderr = self._engines[self._side].program.stderr.text() if self._side in self._engines else ""
            termination = error.termination if isinstance(error, Forfeit) else "abandoned"
            ending = Ending(loser=self._side, termination=termination, reason=str(error), stderr=stderr)
        if self._rules["pgn"]:
            with open(self._rules["pgn"], "ab", buffering=0) as file:  # in one write, as other jobs append too
                file.write(f"{self._record(ending)}\n\n".encode())
        for side, engine in self._engines.items():
            is_broken = ending["stderr"] is not None and side == ending["loser"] and not self._has_recovered
            if is_broken or self._rules["restart"] or self._launches[side].log:
                engine.close()
            else:
                self._stable.put_back(self._launches[side], engine)
        return ending

    def _seat(self, seat: Seat) -> None:
        launch = self._launches[self._side]
        kept = self._stable.take(launch)
        engine = self._engines[self._side] = kept or Engine(launch)
        if not kept:
            engine.greet(self._rules["timeout"])
        engine.new_game(seat["settings"], seat["values"], self._rules["timeout"])

    def _to_the_end(self) -> Ending:
        board, judge = self._board, Adjudicator(self._rules)
        clocks = Clocks(parsed_limit(self._request["limit"]), self._rules["margin"])
        ending = None
        while not ending:
            side = self._side = int(board.turn == chess.BLACK)
            text, said = self._thought(clocks)
            try:
                if not (move := board.parse_uci(text)):
                    raise ValueError(text)
            except ValueError:
                raise Forfeit(f"played the illegal move {text[:20]!r} in {board.fen()}", "rules infraction") from None
            self._moves.append(board.uci(move))
            board.push(move)
            ruling = judge.after_move(board, side, last_score(said) if judge.wants_scores else None)
            ending = ending_by_law(board) or ruling
        return ending

    def _thought(self, clocks: Clocks) -> tuple[str, list[str]]:
        side = self._side
        position = f"{self._position} moves {' '.join(self._moves)}" if self._moves else self._position
        allowed, began = clocks.allowed(side), clock.now()
        try:
            answer = self._engines[side].think(position, clocks.go(side), allowed or self._rules["timeout"])
        except ProgramError:
            if not allowed or clock.now() - began <= allowed:
                raise
            answer = None
        spent = clock.now() - began
        if not answer or (allowed and spent > allowed):
            # A new one would be as slow again, if it was loading its tables.
            self._has_recovered = bool(answer) or self._engines[side].stops_within(self._rules["timeout"])
            raise Forfeit("lost on time (match.timemargin says by how much it may be late)", "time forfeit")
        if allowed:
            clocks.spend(side, spent)
        return answer

    def _record(self, ending: Ending) -> chess.pgn.Game:
        game = chess.pgn.Game.from_board(self._board)
        tags = {"Event": "evaltune", "Date": f"{date.today():%Y.%m.%d}", "Round": str(self._request["seed"])}
        tags |= {
            "Result": RESULTS[ending["loser"]],
            "Termination": ending["termination"],
            "TerminationDetails": ending["reason"],
        }
        for side, (colour, seat) in enumerate(zip(("White", "Black"), self._request["seats"], strict=True)):
            name = self._engines[side].name if side in self._engines else self._launches[side].command[0]
            tags[colour] = f"{name} {seat['label']}".strip()
            if seat["values"]:
                tags[f"{colour}Options"] = ", ".join(f"{name}={text}" for name, text in seat["values"].items())
        game.headers.update(tags)
        return game


class ChessHost(hosting.Host[Request]):
    keeps_time_itself = True

    def __init__(self) -> None:
        self._stable = Stable()

    def game(self, game: hosting.Game[Request]) -> GameResult:
        ending = Game(game.detail, game.bots, self._stable).played()
        loser, stderr = ending["loser"], ending["stderr"]
        if loser is None:
            return [0.5, 0.5], []
        scores = [1.0, 1.0]
        scores[loser] = 0.0 if stderr is None else FORFEIT
        return scores, [] if stderr is None else [Fault(loser, ending["reason"], stderr)]
