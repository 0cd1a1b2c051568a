"""Books in EPD and PGN, packed or not, and random openings."""

import bz2
import gzip
import io
import lzma
import random
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import chess
import chess.pgn

from params.errors import InputError, shown
from params.files import decoded, read_bytes
from sim.referees.chess.adjudication import ending_by_law
from sim.referees.chess.keys import Opening

MOST_OPENINGS, MOST_BYTES = 20_000, 400_000_000
RANDOM_PLIES = 8
RESULTS = ("*", "1-0", "0-1", "1/2-1/2")
BETWEEN_MOVES = re.compile(r"\{[^}]*\}|;.*|^\[.*|\d+\.+|\.\.\.|\$\d+|[()!?+#]", re.MULTILINE)
SAN = re.compile(r"[NBKRQ]?[a-h]?[1-8]?[-x]?[a-h][1-8](=?[NBRQ])?|[O0]-[O0](-[O0])?")

Entry = TypeVar("Entry")


if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STREAMS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
DAMAGED = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, zstd.ZstdError)


def unpacked(path: Path, limit: int) -> tuple[bytes, str]:
    """The book, and its own name."""
    ending = path.suffix.lower()
    if ending in (".7z", ".rar", ".tar", ".tgz") or path.stem.lower().endswith(".tar"):
        raise InputError(f"{path} is an archive that cannot be read as it is. Unpack it, and name the book.")
    data = read_bytes(path, limit)
    if ending != ".zip" and ending not in STREAMS:
        return data, path.name
    try:
        if ending == ".zip":
            with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(name := _book_in(archive, path)) as file:
                data = file.read(limit + 1)
        else:
            with STREAMS[ending].open(io.BytesIO(data)) as stream:
                data, name = stream.read(limit + 1), path.stem
    except DAMAGED as error:
        raise InputError(f"{path} cannot be unpacked: {error}. Download it again, or unpack it yourself.") from None
    if len(data) > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit // 10**6} MB. Use a part of it.")
    return data, name


def _book_in(archive: zipfile.ZipFile, path: Path) -> str:
    books = [name for name in archive.namelist() if name.lower().endswith((".epd", ".pgn", ".fen"))]
    books = [name for name in books if not name.startswith("__MACOSX/")]
    if len(books) != 1:
        raise InputError(f"{path} holds {len(books)} books in EPD or PGN. Unpack it, and name one.")
    return books[0]


def random_opening(seed: int, chess960: bool = False) -> Opening:
    """Quiet moves that leave nothing to be taken for free."""
    luck = random.Random(seed)
    while True:
        board = chess.Board(chess960=chess960)  # which writes castling in its own way
        while len(board.move_stack) < RANDOM_PLIES and (moves := sorted(board.legal_moves, key=chess.Move.uci)):
            if board.is_capture(move := luck.choice(moves)):
                break
            board.push(move)
        else:
            if not board.is_check() and not any(
                _wins_material(board, move) for move in board.generate_legal_captures()
            ):
                return chess.STARTING_FEN, [move.uci() for move in board.move_stack]


def _wins_material(board: chess.Board, capture: chess.Move) -> bool:
    taker, taken = (board.piece_type_at(square) or chess.PAWN for square in (capture.from_square, capture.to_square))
    return taken > taker or not board.is_attacked_by(not board.turn, capture.to_square)


def read_book(path: Path, chess960: bool, plies: int | None = None) -> tuple[dict[str, Opening], int]:
    """The distinct openings, each under its place in the file; and how many entries the file has."""
    data, name = unpacked(path, MOST_BYTES)
    text = decoded(data, path, errors="replace")  # PGN is ISO 8859-1 or UTF-8, and its moves are ASCII
    is_pgn = name.lower().endswith(".pgn") or text.lstrip().startswith(("[", "1."))
    entries = list(_pgn_games(text) if is_pgn else _epd_lines(text))
    book: dict[str, tuple[str, Opening]] = {}
    for line, entry in _spread(entries):
        place = f"{path.name}, line {line}"
        try:
            board = _pgn_board(entry, chess960, plies) if is_pgn else _epd_board(entry, chess960)
            if plies and board.move_stack and ending_by_law(board):  # a very short game
                continue
            _check_playable(board)
        except ValueError as error:
            what = "the game that starts there" if is_pgn else shown(entry)
            raise InputError(f"{place}: cannot play {what}: {str(error)[:300]}. Correct or remove it.") from None
        first = board.root() if board.move_stack else board
        book.setdefault(board.epd(), (place, (first.fen(), [move.uci() for move in board.move_stack])))
    if not book:
        raise InputError(f"{path} holds no opening. Name a book in EPD or PGN, or leave the key out for random ones.")
    return dict(book.values()), len(entries)


def _spread(entries: Sequence[Entry]) -> list[Entry]:
    count = min(len(entries), MOST_OPENINGS)
    return [entries[place * len(entries) // count] for place in range(count)]


def _epd_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()[:1] not in ("", "#"))


def _epd_board(line: str, chess960: bool) -> chess.Board:
    """Books mix EPD with FEN, whose counters stand where EPD has operations."""
    fields = line.replace(";", " ; ").split()
    if len(fields) < 4:
        raise ValueError("a position has pieces, a side to move, castling rights and an en passant square")
    counters = fields[4:6]
    if len(counters) < 2 or not all(map(str.isdecimal, counters)):
        after = dict(pairwise(fields))
        counters = [after.get("hmvc", "0"), after.get("fmvn", "1")]
    return chess.Board(" ".join([*fields[:4], *counters]), chess960=chess960)


def _pgn_games(text: str) -> Iterator[tuple[int, str]]:
    """Each game's first line and its text. Tags after moves start a game, and so does what follows a result."""
    lines = list[str]()
    start = 1
    has_moves = False
    ended = False
    in_comment = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        is_tag = line.startswith("[") and not in_comment
        if not line or line.startswith(("%", ";")):
            has_moves |= bool(lines) and not line
            continue
        if lines and (ended or (is_tag and has_moves)):
            yield start, "\n".join(lines)
            lines, has_moves = [], False
        start = start if lines else number
        lines.append(line)
        if not is_tag:
            in_comment = line.rfind("{") > line.rfind("}") or (in_comment and "}" not in line)
        has_moves = has_moves or not is_tag
        ended = not in_comment and line.endswith(RESULTS)
    if lines:
        yield start, "\n".join(lines)


class _Strict(chess.pgn.BoardBuilder):
    def __init__(self, plies: int | None) -> None:
        self._plies = plies

    def begin_parse_san(self, board: chess.Board, san: str) -> chess.pgn.SkipType | None:
        return chess.pgn.SKIP if self._plies and len(board.move_stack) >= self._plies else None

    def handle_error(self, error: Exception) -> None:
        raise ValueError(error)


def _pgn_board(text: str, chess960: bool, plies: int | None) -> chess.Board:
    # python-chess passes over words that it does not know, so a damaged last move would vanish unseen.
    for word in BETWEEN_MOVES.sub(" ", text).split()[:plies]:
        if word not in RESULTS and not SAN.fullmatch(word):
            raise ValueError(f"{shown(word)} is not a move")
    board = chess.pgn.read_game(
        io.StringIO(('[Variant "Chess960"]\n' if chess960 else "") + text), Visitor=lambda: _Strict(plies)
    )
    if board is None or type(board) is not chess.Board or board.chess960 != chess960:
        raise ValueError("it is another variant (Chess960 needs UCI_Chess960 = true in bot.options)")
    return board


def _check_playable(board: chess.Board) -> None:
    if not board.chess960 and board.status() == chess.STATUS_INVALID_CASTLING_RIGHTS:
        raise ValueError("its castling rights are invalid (Chess960 needs UCI_Chess960 = true in bot.options)")
    if status := board.status():
        raise ValueError(f"the position is impossible ({str(status.name).lower().replace('_', ' ')})")
    if not all(board.move_stack):
        raise ValueError("it has a null move")
    if ending := ending_by_law(board):
        advice = " (to play only the start of each game, say plies = 16 in [match])" if board.move_stack else ""
        raise ValueError(f"the game is already over, by {ending['reason']}{advice}")
