"""Studies that start other programs, as a user on Windows would run them. It works in the current folder."""

import json
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil

TUNE = [sys.executable, "-m", "tuning"]
STUDY = """
import os, random, signal, threading, time
import tuning

def play(seats, seed):
    with open("games", "a") as file:
        file.write(".")
    luck = random.Random(seed)
    return [luck.gauss(0, 20) - abs(seat["aim"] - 70) for seat in seats]

def press_ctrl_c():
    while not os.path.exists("games") or os.path.getsize("games") < 1000:
        time.sleep(0.01)
    signal.raise_signal(signal.SIGINT)

def start(name):
    return tuning.start(play, {"aim": {"default": 20, "min": 0, "max": 100}}, name=name, games=6000, quiet=True)

threading.Thread(target=press_ctrl_c, daemon=True).start()
try:
    start("resumed")
except KeyboardInterrupt:
    assert tuning.load("resumed").state == "stopped"
assert tuning.load("resumed").verdict is None
assert start("resumed").params == start("undisturbed").params
"""
SOLVER = """import weights
best = int(input())
print("Score =", 10000 - (weights.AIM - best) ** 2)
"""
PUZZLE_BOT = """COLUMNS = 3  # tune: 1..6
for turn in range(999):
    [input() for _ in range(34)]
    print(turn % COLUMNS, 1, flush=True)
"""
REFEREE = """import subprocess, sys
for bot in sys.argv[1:]:
    print(subprocess.run([bot], input="\\n" * 34, capture_output=True, text=True).stdout.split()[1])
"""


def tune(*words: str) -> str:
    return subprocess.run([*TUNE, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def python_study() -> None:
    Path("study.py").write_text(STUDY)
    subprocess.run([sys.executable, "study.py"], check=True)
    assert abs(json.loads(tune("export", "resumed"))["aim"] - 70) < 10


def marked_source() -> None:
    folder = Path("my solver")
    (folder / "in").mkdir(parents=True)
    for number in range(20):
        (folder / f"in/{number}.txt").write_text(f"{30 + number}\n")
    (folder / "solver.py").write_text(SOLVER)
    (folder / "weights.py").write_text("AIM = 10  # tune: 0..60\n")
    (folder / "tune.toml").write_text('name = "solver"\n[match]\ninputs = "in"\n[bot]\nsource = "solver.py"\n')
    assert json.loads(tune("start", str(folder), "--games", "60", "--json"))["verdict"]["result"] == "better"
    tune("export", "solver", "--into", str(folder / "weights.py"))
    assert "AIM = 10 " not in (folder / "weights.py").read_text()


def referees() -> None:
    Path("bot.py").write_text(PUZZLE_BOT)
    Path("referee.py").write_text(REFEREE)
    seats = ("--seat", "default", "--seat", '{"columns": 1}')
    first, second = map(float, tune("play", "bot.py", "--game", "puzzle", *seats, "--log", "game.txt").split())
    assert first > second
    assert "player 2 > 0 1 [" in Path("game.txt").read_text()
    found = json.loads(tune("compare", "bot.py", *seats[1::2], "--game", "puzzle", "--games=20", "--jobs=2", "--json"))
    assert (found["wins"], found["faults"]) == (20, [])
    referee = f'"{sys.executable}" referee.py {{p1}} {{p2}}'
    assert tune("play", "bot.py", "--referee", referee, *seats).split() == ["1", "1"]


def killed_with_its_bots() -> None:
    file = str(Path("pid").absolute())
    Path("hangs.py").write_text(f"import os, time\nopen({file!r}, 'w').write(str(os.getpid()))\ntime.sleep(900)")
    referee = f'"{sys.executable}" referee.py {{p1}}'
    process = subprocess.Popen([*TUNE, "play", "hangs.py", "--referee", referee, "--players=1", "--seat=default"])
    while not Path("pid").exists() or not Path("pid").read_text():
        assert process.poll() is None
        time.sleep(0.1)
    bot = psutil.Process(int(Path("pid").read_text()))
    process.kill()
    bot.wait(60)


def dashboard() -> None:
    server = subprocess.Popen([*TUNE, "dashboard", "--port", "8765"], stderr=subprocess.PIPE, text=True)
    try:
        assert server.stderr and any("is at" in line for line in server.stderr)
        for page, words in (("", "solver"), ("study?name=solver", "Verdict: better"), ("api/studies", "resumed")):
            with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:8765/{page}") as answer:
                assert words in answer.read().decode()
    finally:
        server.kill()


for check in (python_study, marked_source, referees, killed_with_its_bots, dashboard):
    check()
    print(f"{check.__name__}: passed", flush=True)
