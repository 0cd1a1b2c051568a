"""When a game is over: by the laws, with draws claimed at once, and then by the engines' scores, as in fastchess."""

import chess

from sim.referees.chess.engine import Score
from sim.referees.chess.keys import Ending, Rules


def ending_by_law(board: chess.Board) -> Ending | None:
    loser = None
    if not any(board.generate_legal_moves()):
        loser, reason = (int(board.turn == chess.BLACK), "checkmate") if board.is_check() else (None, "stalemate")
    elif board.halfmove_clock >= 100:
        reason = "the fifty-move rule"
    elif board.halfmove_clock >= 8 and board.is_repetition():
        reason = "threefold repetition"
    elif not board.pawns and board.is_insufficient_material():
        reason = "insufficient material"
    else:
        return None
    return Ending(loser=loser, termination="normal", reason=reason, stderr=None)


class Adjudicator:
    def __init__(self, rules: Rules) -> None:
        self._draw = rules["draw"]
        self._resign = rules["resign"]
        self._most_moves = rules["maxmoves"]
        self.wants_scores = bool(self._draw or self._resign)
        self._plies, self._level, self._decided, self._losing = 0, 0, 0, [0, 0]  # the last three count runs of plies

    def after_move(self, board: chess.Board, side: int, score: Score | None) -> Ending | None:
        self._plies += 1
        resigns = self._resigns(side, score)
        drawn = self._is_drawn(board, score)
        if resigns:
            return Ending(loser=side, termination="adjudication", reason="resignation", stderr=None)
        if drawn or (self._most_moves and self._plies >= 2 * self._most_moves):
            return Ending(loser=None, termination="adjudication", reason="adjudication", stderr=None)
        return None

    def _resigns(self, side: int, score: Score | None) -> bool:
        if not (rule := self._resign):
            return False
        decided = score is not None and (score.is_mate or abs(score.value) >= rule["score"])
        losing = score is not None and (score.value < 0 if score.is_mate else score.value <= -rule["score"])
        self._decided = self._decided + 1 if decided else 0
        self._losing[side] = self._losing[side] + 1 if losing else 0
        moves = self._decided // 2 if rule["twosided"] else max(self._losing)
        return moves >= rule["movecount"] and score is not None and score.value < 0

    def _is_drawn(self, board: chess.Board, score: Score | None) -> bool:
        if not (rule := self._draw):
            return False
        level = score is not None and not score.is_mate and abs(score.value) <= rule["score"]
        run_before = self._level if board.halfmove_clock else 0
        self._level = run_before + 1 if level else 0
        return board.fullmove_number > rule["movenumber"] and self._level >= 2 * rule["movecount"]
