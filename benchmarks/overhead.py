"""What a game costs beside its programs, for each kind of referee, and how games scale from one job to two.

python -m benchmarks.overhead [KIND]... [--beside CHECKOUT]

It needs gcc and a JDK. With --beside, another checkout of evaltune takes turns with this one at the same games.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.running import quiet_arena
from sim.contract import Player
from sim.registry import load_target
from tuning.playing.arena import Arena
from tuning.playing.matches import Match
from tuning.playing.workers import Threads

HERE = Path(__file__).resolve()
ROUNDS, ROUND_SECONDS = 5, 1.5
KINDS = {  # each one's [match], and what its bot is
    "puzzle": ('game = "puzzle"', "puzzle"),
    "forest": ('game = "forest"', "forest"),
    "command": ('referee = "./trivial referee {p1} {p2}"', "nothing"),
    "relay": ('referee = "./trivial relay"\nsend_seed = false', "echo"),
    "codingame": ('codingame = "classes"', "echo"),
    "server": ('server = "./trivial server"', None),
    "solver": ('inputs = "in"', "solver"),
    "chess": ('game = "chess"\nlimit = "nodes=1"\nopenings = "book.epd"', "engine"),
}
SDK_GAME = """package com.codingame.gameengine.core;
public class RefereeMain {
    public static void start(java.io.InputStream input, java.io.PrintStream out) throws Exception {
        java.io.BufferedReader in = new java.io.BufferedReader(new java.io.InputStreamReader(input));
        for (int line = 0; line < 3; line++) in.readLine();
        for (int move = 0; move < 100; move++) {
            in.readLine();
            out.println("[[NEXT_PLAYER_INPUT] 1]\\ngo\\n[[NEXT_PLAYER_INFO] 3]\\n" + move % 2 + "\\n1\\n1000");
            if (in.readLine().contains("OUTPUT")) in.readLine();
        }
        in.readLine();
        out.println("[[SCORES] 2]\\n0 1\\n1 0");
    }
}"""


def set_up(folder: Path) -> None:
    subprocess.run(["gcc", "-O2", "-static", HERE.with_name("trivial.c"), "-o", folder / "trivial"], check=True)
    (folder / "RefereeMain.java").write_text(SDK_GAME)
    subprocess.run(["javac", "-d", "classes", "RefereeMain.java"], cwd=folder, check=True)
    (folder / "book.epd").write_text("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -\n")
    (folder / "in").mkdir()
    for number in range(20):
        (folder / "in" / str(number)).write_text(str(number))
    for kind, (match, bot) in KINDS.items():
        command = f'[bot]\ncommand = "./trivial {bot}"' if bot else ""
        params = "[params]\nx = { default = 1, min = 0, max = 2 }"
        (folder / f"{kind}.toml").write_text(f"{params}\n[match]\n{match}\n{command}")


def own_cpu_seconds() -> float:
    """Of this process and of its Python helpers, but not of bots, referees and JVMs."""
    seconds = time.process_time()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:2]) if child.name().startswith("python") else 0
    return seconds


def timed(arena: Arena, samples: int) -> tuple[float, float]:
    """Games a second, and evaltune's own milliseconds of CPU a game."""
    player = Player(arena.target.schema.defaults())
    began, cpu = time.perf_counter(), own_cpu_seconds()
    (played,) = arena.play([Match(player, player, "default", np.arange(samples))])
    seconds = time.perf_counter() - began
    assert not arena.faults.total, arena.faults.counts
    return played.games / seconds, 1000 * (own_cpu_seconds() - cpu) / played.games


def serve(file: str) -> None:
    """A round of one job and one of two, for each line on stdin."""
    sys.setswitchinterval(0.0005)  # as the command does
    with closing(load_target(file)) as target:
        arenas = [quiet_arena(target, Threads(target, jobs)) for jobs in (1, 2)]
        for arena in arenas:
            arena.prepare()
            timed(arena, 20)
        samples = max(10, int(timed(arenas[0], 50)[0] * ROUND_SECONDS / 2))
        print("ready", flush=True)
        for _ in sys.stdin:
            (one, alone), (two, together) = timed(arenas[0], samples), timed(arenas[1], 2 * samples)
            print(json.dumps([alone, together, one, two, two / one]), flush=True)


def measured(file: Path, checkouts: list[Path]) -> list[list[float]]:
    """By checkout: the medians of the figures that `serve` prints."""
    servers = []
    for checkout in checkouts:
        command = [sys.executable, "-P", str(HERE), "--serve", str(file)]
        variables = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
        server = subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert server.stdout
        assert server.stdout.readline(), shlex.join(command)
        servers.append(server)

    def one_round(server: "subprocess.Popen[str]") -> list[float]:
        assert server.stdout
        print(file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())

    rounds = [list(map(one_round, servers)) for _ in range(ROUNDS)]
    for server in servers:
        server.communicate()
    return np.median(rounds, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--beside", type=Path, action="append", default=[])
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    checkouts = [HERE.parents[1], *options.beside]
    print("referee    checkout   own ms of CPU a game, 1 job  2 jobs    games/s, 1 job  2 jobs  ratio")
    with tempfile.TemporaryDirectory() as folder:
        set_up(Path(folder))
        for kind in options.kinds or KINDS:
            for checkout, figures in zip(checkouts, measured(Path(folder, f"{kind}.toml"), checkouts), strict=True):
                alone, together, one, two, ratio = figures
                print(
                    f"{kind:10} {checkout.name:10} {alone:27.3f} {together:7.3f} {one:17,.0f} {two:7,.0f} {ratio:6.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
