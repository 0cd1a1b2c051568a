"""The commented tune.toml that `tune init` fills in, for each kind of game."""

KNOBS = """\
name = ""

# One line a knob. The type follows the default: 3 is an integer, 3.0 is not, true is a switch. A range is optional.
# Also: log = true, step = 0.1, choices = ["calm", "wild"], help = "...", when = "a_switch", held = true.
[params]

"""
BOT = """
[bot]
source = ""  # its marks are the knobs, and each set is built in a copy of this folder
build = ""  # run before playing
command = "./bot"
params = "env"  # env: TUNE_DEPTH=3; args: --depth=3; file: flat JSON, its path in TUNE_PARAMS
"""
EFFORTS = """
# [[effort]]  # optional, cheapest first; the verdict uses the last
# name = "fast"
# set = { think_ms = 10 }  # reaches the bot like a parameter
"""
OPPONENTS = """
# [[opponent]]  # optional; without any, the bot plays its own starting values
# command = "./last_week"
# weight = 1
# held_out = false  # true: played only for the verdict
"""

REFEREED = f"""{KNOBS}[match]
players = 2  # 1 to 8; one player maximises a score
timeout = "60s"  # for a whole game
# Keep exactly one of these. Paths are relative to this file.
referee = "java -jar referee.jar -p1 {{p1}} -p2 {{p2}} -d seed={{seed}}"
# game = "puzzle"  # a built-in referee: puzzle, forest or chess
# codingame = "game.jar"  # a game built on CodinGame's SDK; league = 4 chooses its rules
# python = "game.py:play"  # play(seats: list[dict], seed: int) -> list[float]; needs no [bot]
# server = "./simulator"  # stays alive, with a line of JSON each way; needs no [bot]
# inputs = "in/*.txt"  # for a solver, with players = 1
{BOT}deterministic = false  # true if the bot never looks at the clock
{EFFORTS}{OPPONENTS}"""

CHESS = f"""{KNOBS}[match]
game = "chess"
limit = "nodes=10000"  # or "depth=6", "tc=8+0.08"
# openings = "book.epd"  # or PGN; without a book, openings are random
# draw = {{ movenumber = 34, movecount = 8, score = 20 }}
# resign = {{ movecount = 3, score = 600 }}
# pgn = "games.pgn"

[bot]
command = "./engine"
# options = {{ Hash = 16 }}

# [[effort]]  # optional, cheapest first; the verdict uses the last
# name = "fast"
# limit = "nodes=1000"
{OPPONENTS}"""

SOLVER = f"""{KNOBS}[match]
players = 1
timeout = "60s"  # for one run
inputs = "in/*.txt"  # each goes to the solver's stdin; half are kept for the verdict
{BOT}{EFFORTS}"""
