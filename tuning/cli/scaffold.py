"""`tune init`: a commented tune.toml, filled in from whatever the user already has."""

import json
import math
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from params.errors import InputError, shown
from params.files import blaming, read_flat, read_text, read_toml
from params.marks import MarkedSource, as_number
from sim.outside.config import parsed_config

BUILDS = {
    ".cpp": ("g++ -O2 {source} -o {stem}", "./{stem}"),
    ".cc": ("g++ -O2 {source} -o {stem}", "./{stem}"),
    ".c": ("gcc -O2 {source} -o {stem} -lm", "./{stem}"),
    ".rs": ("rustc -O {source} -o {stem}", "./{stem}"),
    ".go": ("go build -o {stem} {source}", "./{stem}"),
    ".java": (None, "java {source}"),
    ".py": (None, "python3 {source}"),
    ".js": (None, "node {source}"),
}
EXAMPLE_KNOBS: dict[str, dict[str, Any]] = {
    "depth": {"default": 3, "min": 1, "max": 6},
    "greed": {"default": 0.5, "min": 0.01, "max": 20.0, "log": True},
}
TEMPLATE = """\
name = {name}

# One line a knob. The type follows the default: 3 is an integer, 3.0 is not, true is a switch.
# Also: log = true, choices = ["calm", "wild"], help = "...", when = "a_switch", held = true.
[params]
{knobs}

[match]
players = {players}  # 1 to 8; one player maximises a score
timeout = "60s"  # for a whole game
# Keep exactly one of referee, game and python. Paths are relative to this file.
referee = {referee}
# game = "puzzle"  # a built-in referee: puzzle or forest
# python = "game.py:play"  # play(seats: list[dict], seed: int) -> list[float]; needs no [bot]

[bot]
{build}
command = {command}
params = "env"  # env: TUNE_DEPTH=3; args: --depth=3; file: flat JSON, its path in TUNE_PARAMS
deterministic = false  # true if the bot never looks at the clock; then every core is used

# [[effort]]  # optional, cheapest first; the verdict uses the last
# name = "fast"
# set = {{ think_ms = 10 }}  # reaches the bot like a parameter

# [[opponent]]  # optional; without any, the bot plays its own starting values
# command = "./last_week"
# weight = 1
# held_out = false  # true: played only for the verdict
"""


@dataclass
class Draft:
    name: str
    knobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    players: int = 2
    referee: str = "java -jar referee.jar -p1 {p1} -p2 {p2} -d seed={seed}"
    build: str | None = None
    command: str = "./bot"
    notes: list[str] = field(default_factory=list)

    def take_from(self, source: Path, folder: Path) -> None:
        """`folder` is where the tune.toml will be."""
        if source.suffix.lower() == ".json":
            self._add_knobs({name: {"default": value} for name, value in read_flat(source).items()})
        elif source.suffix.lower() in BUILDS:
            self._from_source(source, folder)
        elif re.search(r"^\s*cmd_play_(game|match)\s*=", text := read_text(source), re.MULTILINE):
            self._from_arena(source)
        elif "tune:" in text:
            self._from_source(source, folder)
        else:
            self._add_knobs(_spsa_knobs(text, source))

    def _add_knobs(self, knobs: dict[str, dict[str, Any]]) -> None:
        guessed = []
        for name, knob in knobs.items():
            default = knob["default"]
            if isinstance(default, str) and "choices" not in knob:
                self.notes.append(f"{name} is text with no known choices, so it was left out.")
                continue
            if type(default) in (int, float) and "choices" not in knob and not {"min", "max"} <= knob.keys():
                reach = abs(default) or 1
                knob = {
                    "default": default,
                    "min": default / 4 if knob.get("log") else default - reach,
                    "max": default + reach,
                } | knob
                guessed.append(name)
            self.knobs[name] = knob
        if guessed:
            self.notes.append(f"Check the ranges, which are guesses, of: {', '.join(guessed)}.")

    def _from_source(self, source: Path, folder: Path) -> None:
        self._add_knobs({mark.name: {"default": mark.value} | mark.options for mark in MarkedSource(source).marks})
        build, command = BUILDS.get(source.suffix.lower(), (None, self.command))
        words = {"source": shlex.quote(os.path.relpath(source, folder)), "stem": shlex.quote(source.stem)}
        self.build, self.command = build and build.format(**words), command.format(**words)
        self.notes.append(
            "While it is tuned, the bot must read each knob from its TUNE_ variable. tune check tests that."
        )

    def _from_arena(self, source: Path) -> None:
        settings = dict(_leaves(read_toml(source)))
        command = str(settings.get("cmd_play_game") or settings.get("cmd_play_match") or "")
        seats = re.findall(r"[%{]P([1-8])[%}]", command)
        self.players = int(max(seats)) if seats else settings.get("n_players") or settings.get("min_players") or 2
        # psyleague gives its command to a shell.
        self.referee = (
            shlex.join(["sh", "-c", command])
            if "cmd_play_game" in settings and re.search("[|&;<>$]", command)
            else command
        )
        self.notes.append(
            "The arena's script now gets each bot as the path of a program. Have it run that path as it is."
        )
        if "{SEED}" not in command:
            self.notes.append(
                "The command takes no seed, so games cannot be paired. Pass it {seed}, and have the script use it."
            )

    def text(self) -> str:
        lines = [
            f"{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else _toml(name)} = {_toml(knob)}"
            for name, knob in (self.knobs or EXAMPLE_KNOBS).items()
        ]
        build = (
            f"build = {_toml(self.build)}  # run once"
            if self.build
            else '# build = "g++ -O2 bot.cpp -o bot"  # run once'
        )
        quoted = {key: _toml(getattr(self, key)) for key in ("name", "referee", "command", "players")}
        return TEMPLATE.format(knobs="\n".join(lines), build=build, **quoted)

    def check(self) -> None:
        parsed_config({"params": self.knobs or EXAMPLE_KNOBS, "match": {"players": self.players}}).knob_schema()


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _leaves(node: Any) -> list[tuple[str, Any]]:
    if isinstance(node, list):
        return [leaf for each in node for leaf in _leaves(each)]
    if not isinstance(node, dict):
        return []
    return [leaf for key, value in node.items() for leaf in (_leaves(value) or [(key, value)])]


def _spsa_knobs(text: str, source: Path) -> dict[str, dict[str, Any]]:
    knobs: dict[str, dict[str, Any]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip().strip('"') for cell in re.split("[,;\t]", line)]  # as a spreadsheet may save it
        if not any(cells) or line.lstrip().startswith("#"):
            continue
        name, *fields = filter(None, cells)
        kind = fields.pop(0) if fields[:1] in (["int"], ["float"]) else None
        with blaming(f"{source}, line {number}"):
            try:
                start, low, high, _, _ = map(as_number, fields)
                if not math.isfinite(start + low + high):
                    raise ValueError
            except (ValueError, OverflowError):
                raise InputError(
                    f"cannot read {shown(line)} as SPSA text: name, start, min, max, c_end, r_end. "
                    "(An arena's configuration needs cmd_play_game or cmd_play_match, and source a 'tune:' mark.)"
                ) from None
            if name in knobs:
                raise InputError(f"{shown(name)} appears twice. Remove one.")
        whole = kind == "int" or (kind is None and all(isinstance(each, int) for each in (start, low, high)))
        knobs[name] = dict(
            zip(
                ("default", "min", "max"),
                (round(each) if whole else float(each) for each in (start, low, high)),
                strict=True,
            )
        )
    return knobs
