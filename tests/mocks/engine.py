"""A UCI engine that plays the move of a given rank, in order of name. Its arguments are its vices."""

import os
import sys
import time

import chess

vices, options, board = sys.argv[1:], {"pick": "0", "vice": "none", "claim": "0"}, chess.Board()
GREETING = """\
hello, this line means nothing
id name   Mock "One"
option name Hash type spin default 1 min 1 max 64
option name Threads type spin default 1 min 1 max 8
\toption  name Pick type spin default 0 min 0 max 40
option name Claim type spin default 0 min -2000 max 2000
option name Null Move type check default true
option name Ratio type string default 0.75
option name Clear Hash type button
option name Vice type combo default none var none var illegal var null var crash var hang var slow var very quiet
uciok"""


def best_move():
    vice = options["vice"] if len(board.move_stack) > 9 else "none"
    if vice == "crash":
        sys.exit("assertion failed")
    time.sleep({"hang": 600, "slow": 3}.get(vice, 0))
    moves = sorted(move.uci() for move in board.legal_moves)
    return {"illegal": "a1a1", "null": "0000"}.get(vice) or moves[int(options["pick"]) % len(moves)]


for line in sys.stdin:
    words = line.split()
    with open("heard", "a") as log:
        log.write(f"{os.getpid()} {line}")
    if words == ["uci"]:
        print("I play draughts" if "dumb" in vices else GREETING)
        sys.exit() if "dumb" in vices else None
    elif words == ["isready"]:
        print("readyok")
    elif words[0] == "setoption" and "value" in words:
        options[" ".join(words[2 : words.index("value")]).lower()] = " ".join(words[words.index("value") + 1 :])
    elif words[0] == "position":
        board = chess.Board() if words[1] == "startpos" else chess.Board(" ".join(words[2:8]))
        for move in words[words.index("moves") + 1 :] if "moves" in words else []:
            board.push_uci(move)
    elif words[0] == "go":
        print(f"info depth 1 score cp {options['claim']}\r\ninfo string bestmove score cp 9")
        print(f"bestmove  {best_move()}\0\r")
    sys.stdout.flush()
