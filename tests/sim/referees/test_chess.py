import json
import os
import shlex
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from params.errors import InputError
from sim.contract import FORFEIT, Player
from sim.process.launch import Launch
from sim.referees.chess.engine import Score, declared_option, last_score
from sim.referees.chess.keys import Clocks, parsed_limit
from sim.registry import load_target
from tests.conftest import ROOT
from tests.helpers import MOCKS

chess = pytest.importorskip("chess")
pgn = pytest.importorskip("chess.pgn")
ENGINE = shlex.join([sys.executable, str(MOCKS / "engine.py")])
VICES = ["none", "illegal", "null", "crash", "hang", "slow"]
KNOBS = f"""pick = {{ default = 3 }}
Claim = {{ default = 0, held = true }}
Vice = {{ default = "none", choices = {json.dumps(VICES)}, held = true }}"""
needs_stockfish = pytest.mark.skipif(not os.path.exists("/usr/games/stockfish"), reason="apt install stockfish")


def engine_file(match="maxmoves = 4", params=KNOBS, rest="", command=ENGINE):
    Path("tune.toml").write_text(
        f'name = "mock"\n[params]\n{params}\n[match]\ngame = "chess"\n{match}\n'
        f"[bot]\ncommand = {json.dumps(command)}\n{rest}"
    )
    return "tune.toml"


def played(file, *seats, seeds=(1,), effort="default"):
    with closing(load_target(file)) as target:
        return target.play([Player(target.schema.completed(seat)) for seat in seats], effort, np.array(seeds))


def heard():
    return [line.split(" ", 1)[1] for line in Path("heard").read_text().splitlines()]


def saved_games():
    with open("games.pgn") as file:
        return list(iter(lambda: pgn.read_game(file), None))


def write_book(count):
    from sim.referees.chess.openings import random_opening

    boards = [chess.Board() for _ in range(count)]
    for seed, board in enumerate(boards):
        list(map(board.push_uci, random_opening(seed)[1]))
    Path("book.epd").write_text("\n".join(board.epd() for board in boards))


@needs_stockfish
def test_stockfish_is_tuned_up_from_a_low_skill_level(tune):
    study = tune("start", ROOT / "examples/chess", "--games", 240, "--confirm-games", 40, "--json").json
    assert study["verdict"]["result"] == "better"
    assert study["params"]["Skill Level"] > 2


def test_engines_stay_alive_and_hear_the_protocol_in_order():
    played(engine_file(rest="options = { Hash = 8, threads = 2 }"), {"pick": 5}, {}, seeds=[1, 2, 3])
    lines = heard()
    assert lines.count("uci") == 3  # one to check the options, and one a seat
    assert lines.count("setoption name Hash value 8") == 2
    assert lines.count("setoption name Pick value 5") == lines.count("setoption name Pick value 3") == 3
    assert lines[2:4] == ["setoption name Threads value 2", "setoption name Hash value 8"]
    assert lines[7:9] == ["ucinewgame", "isready"]
    assert lines.count("go nodes 10000") == 3 * 8


@pytest.mark.parametrize(
    ("vice", "match", "reason"),
    [
        ("illegal", "", "illegal move 'a1a1'"),
        ("null", "", "illegal move '0000'"),
        ("crash", "", "exited with status 1"),
        ("hang", 'timeout = "3s"', "timed out"),
        ("slow", 'limit = "tc=2+0.1"', "lost on time"),
    ],
)
def test_a_fault_is_that_engines_and_the_next_game_is_whole(vice, match, reason):
    with closing(load_target(engine_file(f"maxmoves = 3\n{match}"))) as target:
        good, bad = (Player(target.schema.completed({"Vice": each})) for each in ("none", vice))
        lost, after = (target.play(seats, "default", np.array([1])) for seats in ([good, bad], [good, good]))
    assert lost.scores.tolist() == [[1, FORFEIT]]
    assert [(fault.seat, reason in fault.reason) for fault in lost.faults] == [(1, True)]
    assert after.scores.tolist() == [[0.5, 0.5]]
    assert after.faults == []


@pytest.mark.parametrize(
    ("rule", "claims", "scores", "plies"),
    [
        ("resign = { movecount = 2, score = 500 }", (0, -500), [1, 0], 4),
        ("resign = { movecount = 2, score = 500 }", (0, -499), [0.5, 0.5], 12),
        ("resign = { movecount = 2, score = 500, twosided = true }", (0, -500), [0.5, 0.5], 12),
        ("resign = { movecount = 2, score = 500, twosided = true }", (-500, 500), [0, 1], 5),
        ("draw = { movenumber = 3, movecount = 1, score = 10 }", (10, -10), [0.5, 0.5], 6),
        ("draw = { movenumber = 3, movecount = 1, score = 10 }", (11, 0), [0.5, 0.5], 12),
    ],
)
def test_adjudication(rule, claims, scores, plies):
    Path("book.epd").write_text("1n2k3/7p/8/8/8/8/7P/1N2K3 w - -\n")
    file = engine_file(f'maxmoves = 6\nopenings = "book.epd"\npgn = "games.pgn"\n{rule}')
    assert played(file, *({"Claim": claim} for claim in claims)).scores.tolist() == [scores]
    assert len(list(saved_games()[0].mainline_moves())) == plies


@pytest.mark.parametrize(
    ("fen", "moves", "loser", "reason"),
    [
        (None, "f3 e5 g4 Qh4", 0, "checkmate"),
        (None, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", None, "threefold repetition"),
        ("7k/8/6K1/5Q2/8/8/8/8 w - - 0 1", "Qf7", None, "stalemate"),
        ("7k/8/6K1/5Q2/8/8/8/8 w - - 99 80", "Qf1", None, "the fifty-move rule"),
        ("7k/8/6K1/5Q2/8/8/8/8 w - - 99 80", "Qf8", 1, "checkmate"),
        ("7k/8/8/8/8/8/1r6/KN6 w - - 0 1", "Kxb2", None, "insufficient material"),
    ],
)
def test_endings_by_law(fen, moves, loser, reason):
    from sim.referees.chess.adjudication import ending_by_law

    board = chess.Board(fen or chess.STARTING_FEN)
    for move in moves.split():
        assert ending_by_law(board) is None
        board.push_san(move)
    assert ending_by_law(board)["loser"] == loser
    assert ending_by_law(board)["reason"] == reason


def test_the_last_exact_score_of_the_best_line_counts():
    lines = ["info score mate -3 pv a2a3", "info multipv 2 score cp 7", "info score cp 8 lowerbound"]
    assert last_score([*lines, "info string score cp 9"]) == Score(-3, True)
    assert last_score(lines[1:]) == Score(8, False)
    assert last_score(["info score cp x"]) is None


def test_clocks():
    clocks = Clocks(parsed_limit("tc=2/1:00+0.5"), 0)
    assert clocks.go(0) == "go wtime 60500 btime 60500 winc 500 binc 500 movestogo 2"
    clocks.spend(0, 10)
    clocks.spend(0, 1)
    assert clocks.go(0) == "go wtime 110500 btime 60500 winc 500 binc 500 movestogo 2"
    assert Clocks(parsed_limit("depth = 6 st=0.1"), 0).go(1) == "go depth 6 movetime 100"


def test_an_effort_sets_the_limit_in_either_way():
    efforts = '[[effort]]\nname = "a"\nlimit = "depth=2"\n[[effort]]\nname = "b"\nset = { limit = "nodes=5" }'
    for effort in "ab":
        played(engine_file(rest=efforts), {}, {}, effort=effort)
    assert {line for line in heard() if line.startswith("go")} == {"go depth 2", "go nodes 5"}


def test_a_study_plays_both_colours_keeps_openings_for_its_verdict_and_meets_other_engines(tune, a_changed_result):
    write_book(24)
    other = f'[[opponent]]\nname = "old"\ncommand = {json.dumps(ENGINE)}\noptions = {{ Pick = 9 }}\nheld_out = true'
    file = engine_file('maxmoves = 2\nopenings = "book.epd"\npgn = "games.pgn"', rest=other)
    verdict = tune("start", file, "--games", 80, "--json").json["verdict"]
    assert verdict["games"] == 24
    assert [each["name"] for each in verdict["opponents"]] == ["old"]
    games = saved_games()
    searched, judged = (
        {game.board().epd() for game in games if (int(game.headers["Round"]) >= 2**30) == late} for late in (0, 1)
    )
    assert len(searched) == 12
    assert len(judged) == 12
    assert searched & judged == set()
    whites, blacks = (
        sorted((game.headers["Round"], game.headers[side]) for game in games) for side in ("White", "Black")
    )
    assert whites == blacks
    assert "setoption name Pick value 9" in heard()
    assert tune("export", "mock", "--force", "--format", "spsa").out.startswith("pick, int, 8, 0, 40, ")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_books(encoding):
    from sim.referees.chess.openings import read_book

    text = (
        '[Event "a"]\n\n1. e4 {best\n[%by] test} e5 (1... c5) 2.Nf3! $1 *\n\n[Event "again"]\n\n1. Nf3 e5 2. e4 1-0\n'
        '[FEN "4k3/p7/8/8/8/8/P7/4K3 b - - 0 9"]\n[SetUp "1"]\n\n9... a5 *\n'
    )
    Path("b.pgn").write_text(text, encoding, newline="\r\n")
    assert read_book(Path("b.pgn"), False) == (
        {
            "b.pgn, line 1": (chess.STARTING_FEN, ["e2e4", "e7e5", "g1f3"]),
            "b.pgn, line 9": ("4k3/p7/8/8/8/8/P7/4K3 b - - 0 9", ["a7a5"]),
        },
        3,
    )
    Path("b.epd").write_text(' 4k3/p7/8/8/8/8/P7/4K3 b - - hmvc 3; fmvn 9; id "x";\n\n', encoding, newline="\r\n")
    assert read_book(Path("b.epd"), False)[0] == {"b.epd, line 1": ("4k3/p7/8/8/8/8/P7/4K3 b - - 3 9", [])}


@pytest.mark.parametrize(
    ("keys", "book", "said"),
    [
        ({"command": f"{ENGINE} dumb"}, "", "never said uciok"),
        ({"params": "Pik = { default = 1 }"}, "", "no option 'Pik'"),
        ({"params": "Pick = { default = 1, min = 0, max = 41 }"}, "", "from 0 to 40"),
        ({"params": 'Vice = { default = "none", choices = ["none", "sloth"] }'}, "", "Vice cannot be 'sloth'"),
        ({"rest": "options = { Hash = 65 }"}, "", "Hash cannot be 65"),
        ({"rest": 'options = { Ratio = "1\\nquit" }'}, "", "one line"),
        ({"match": 'limit = "nodes=many"'}, "", "match.limit"),
        ({"match": "draw = { moves = 3 }"}, "", "match.draw.moves"),
        ({"match": 'pgn = "no/games.pgn"'}, "", "match.pgn"),
        ({"match": 'openings = "book"'}, "4k3/p7/8/8/8/8/P7/4K3 b - -\n4k3/p7/8/8/8/P7/4K3 b - -", "book, line 2"),
        ({"match": 'openings = "book"'}, "8/p7/8/8/8/8/P7/4K3 b - -", "position is impossible"),
        ({"match": 'openings = "book"'}, "1. e4 e5 *\n\n1. e4 e4 *", "book, line 3"),
        ({"match": 'openings = "book"'}, "1. e4 e9 *", "'e9' is not a move"),
        ({"match": 'openings = "book"'}, "1. e4 e5 *", "too few for a verdict"),
    ],
)
def test_bad_input_is_found_before_a_study_is_made(tune, keys, book, said):
    Path("book").write_text(book)
    ran = tune("start", engine_file(**keys), "--games", 40)
    assert (ran.status, said in ran.err, Path("studies.db").exists()) == (2, True, False), ran.err


def test_init_discovers_the_options_and_a_list_comes_back_under_its_own_names(tune):
    Path("engine").write_text(f"#!/bin/sh\nexec {ENGINE}\n")
    Path("engine").chmod(0o755)
    assert "left alone: Hash, Threads, Clear Hash" in tune("init", "--from", "./engine").out
    found = {knob["name"]: knob["default"] for knob in tune("params", ".", "--json").json}
    assert found == {"Pick": 0, "Claim": 0, "Null Move": True, "Ratio": 0.75, "Vice": "none"}
    Path("list.txt").write_text("Pick,4.0,0.0,20.0,2,0.002\nRatio,0.5,0.1,0.9,0.05,0.002\n")
    assert tune("init", "--from", "engine", "--from", "list.txt", "-o", "b.toml").status == 0
    Path("b.toml").write_text(Path("b.toml").read_text().replace("[match]", "[match]\nmaxmoves = 1"))
    assert tune("start", "b.toml", "--name", "b", "--games", 20, "--confirm-games", 12).status == 0
    exported = tune("export", "b", "--force", "--format", "fishtest").out
    assert exported.split() == ["Pick,4,0,20,2,0.002", "Ratio,0.5,0.1,0.9,0.05,0.002"]


def test_an_engine_may_be_marked_source(tune):
    source = (MOCKS / "engine.py").read_text().replace('int(options["pick"])', "RANK")
    Path("engine.py").write_text(source.replace("def best_move", "RANK = 1  # tune\ndef best_move"))
    Path("book.epd").write_text(chess.STARTING_FEN)
    Path("tune.toml").write_text(
        '[match]\ngame = "chess"\nopenings = "book.epd"\nmaxmoves = 1\npgn = "games.pgn"\n'
        f'[bot]\nsource = "engine.py"\ncommand = "{sys.executable} engine.py"'
    )
    assert tune("play", ".", "--seat", '{"rank": 2}', "--seat", "default").out.split() == ["0.5", "0.5"]
    assert str(saved_games()[0].mainline_moves()) == "1. Na3 a6"


GAMES = '[Opening "R\xe9ti"]\r\n\r\n1. Nf3 d5 2. c4 *\r\n\r\n1. f3 e5 2. g4 Qh4# 0-1\r\n'.encode("latin-1")


@pytest.mark.parametrize("ending", ["", ".gz", ".BZ2", ".xz", ".zst", ".zip"])
def test_a_book_of_whole_games_is_read_as_it_is_downloaded_and_cut(ending):
    from sim.referees.chess.openings import STREAMS, read_book

    path = Path(f"book.pgn{ending}")
    if ending == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("books/a.pgn", GAMES)
            archive.writestr("__MACOSX/books/._a.pgn", "")
    else:
        path.write_bytes(STREAMS[ending.lower()].compress(GAMES) if ending else GAMES)
    assert [moves for _, moves in read_book(path, False, 2)[0].values()] == [["g1f3", "d7d5"], ["f2f3", "e7e5"]]
    assert len(read_book(path, False, 8)[0]) == 1
    with pytest.raises(InputError, match="plies = 16"):
        read_book(path, False)
    if ending:
        path.write_bytes(path.read_bytes()[:-9])
        with pytest.raises(InputError, match="cannot be unpacked"):
            read_book(path, False)


def test_chess960_is_named_for_its_books_and_castles_its_own_way():
    from sim.referees.chess.openings import random_opening, read_book

    Path("book.epd").write_text("rkrbbnnq/pppppppp/8/8/8/8/PPPPPPPP/RKRBBNNQ w CAca - 0 1")
    with pytest.raises(InputError, match="UCI_Chess960"):
        read_book(Path("book.epd"), False)
    assert "e1g1" in random_opening(1779)[1] or "e8g8" in random_opening(1779)[1]
    board = chess.Board(chess960=True)
    assert all(map(board.push_uci, random_opening(1779, chess960=True)[1]))


def test_limits_in_the_other_words_of_fastchess():
    assert parsed_limit("tc=inf nodes=1000") == parsed_limit("nodes=1000")
    assert parsed_limit("tc=inf/10s+0.1s") == parsed_limit("tc=10+0.1")


def test_a_button_is_pressed_before_every_game_and_threads_take_cores():
    file = engine_file(rest='options = { "Clear Hash" = true, Threads = 2 }')
    played(file, {}, {}, seeds=[1, 2])
    assert heard().count("setoption name Clear Hash") == heard().count("ucinewgame") == 4
    with closing(load_target(file)) as target:
        assert (target.deterministic, target.cores_per_game) == (False, 2)


def test_an_engine_that_loses_on_time_stays_alive():
    outcomes = played(engine_file('limit = "st=1"\nmaxmoves = 4'), {"Vice": "slow"}, {}, seeds=[1, 2])
    assert all("timemargin" in fault.reason for fault in outcomes.faults)
    assert (len(outcomes.faults), heard().count("uci")) == (2, 3)


def test_an_engine_has_the_timeout_to_start_and_a_flood_is_not_kept(monkeypatch):
    from sim.referees.chess import engine

    monkeypatch.setattr(engine, "LEAST_SECONDS", 0)
    with pytest.raises(InputError, match=r"raise match\.timeout"):
        load_target(engine_file("timeout = 0.1", command="sleep 600"))
    flood = "for _ in range(50): print('info string', 'x' * 200_000)\nprint('bestmove e2e4')"
    with closing(engine.Engine(Launch([sys.executable, "-c", flood]))) as talker:
        move, said = talker.think("position startpos", "go", 600)
    assert (move, len(said)) == ("e2e4", 5)


@pytest.mark.parametrize(
    ("declared", "is_knob"),
    [
        ("RookOpenFile type spin default 5 min 0 max 9", True),
        ("LmrLog type spin default 5 min 0 max 9", True),
        ("EvalFile type string default nn.bin", False),
        ("Write Log type check default false", False),
        ("Move Overhead type spin default 5 min 0 max 9", False),
    ],
)
def test_weights_are_told_from_housekeeping(declared, is_knob):
    assert bool(declared_option(f"option name {declared}").knob_keys()) == is_knob


def test_restart_gives_every_game_new_engines():
    played(engine_file("maxmoves = 1\nrestart = true"), {}, {}, seeds=[1, 2])
    assert heard().count("uci") == 1 + 4
