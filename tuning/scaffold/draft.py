"""`tune init`: a commented tune.toml, filled in from whatever the user already has."""

import os
import re
import shlex
import shutil
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit
from tomlkit.items import InlineTable

from params.errors import InputError
from params.files import MAX_BYTES, read_text, read_toml
from params.imports import Imported, spsa_knobs, weights_knobs
from params.marks.comments import KnobKeys
from params.marks.source import MarkedSource, knobs_of
from params.marks.syntax import LANGUAGES
from params.schema import Value
from params.weights import ENDINGS, JSON_ENDINGS
from sim.build.languages import OUT, ROWS, default_commands, language_key
from sim.build.marked import MAY_HAVE_MARKS
from sim.config import NAME, Config, validated
from sim.process.commands import check_executable
from sim.process.launch import Launch
from sim.referees.chess.engine import Declared
from sim.referees.chess.keys import CHESS
from tuning.scaffold.pahcer import Pahcer

# The parts of the file that is filled in, and then the whole for each kind of game.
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

ENGINE = f"""{KNOBS}[match]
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
READS_ITS_OWN = b"TUNE_"
EXAMPLE_KNOBS: dict[str, KnobKeys] = {
    "depth": {"default": 3, "min": 1, "max": 6},
    "greed": {"default": 0.5, "min": 0.01, "max": 20.0, "log": True},
}
PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90")
KINDS_OF_GAME = ("referee", "game", "codingame", "python", "server", "inputs")


def _is_engine(path: Path) -> bool:
    """A program, or a script that can be run, has no marks and speaks of UCI."""
    with suppress(OSError), path.open("rb") as file:
        head = file.read(MAX_BYTES)
        is_script = head.startswith(b"#!") and not re.search(rb"(//|#)\s*tune\b", head)
        return head.startswith(PROGRAM_STARTS) or (
            is_script and (b"uciok" in head or (os.access(path, os.X_OK) and path.suffix.lower() not in LANGUAGES))
        )
    return False


def _usual_commands(source: Path, path: str, code: bytes) -> dict[str, str]:
    """Its language's, with what they make beside the tune.toml. `path` leads from there to the source."""
    language = ROWS.get(language_key([source]) or "")
    if not language:
        return {}
    commands = default_commands(language, {Path(path): code}, 1, str)
    keys = zip(("build", "command"), commands, strict=True)
    return {key: shlex.join(word.replace(OUT, ".") for word in words) for key, words in keys if words}


def is_tune_toml(text: str) -> bool:
    return bool(re.search(r"(?m)^\s*\[\s*(match|params|bot)\s*\]", text))


@dataclass
class Draft:
    name: str
    knobs: dict[str, KnobKeys] = field(default_factory=dict)
    marked: dict[str, KnobKeys] = field(default_factory=dict)  # by the sources, which the file then only names
    guessed: dict[str, KnobKeys] = field(default_factory=dict)  # ranges, where the sources gave none
    sources: list[str] = field(default_factory=list)
    offered: dict[str, KnobKeys] = field(default_factory=dict)  # by an engine, for want of a list of knobs
    needs_commands: bool = False  # a source is in a language that has no default ones
    template: str = REFEREED
    match: dict[str, Value] = field(default_factory=dict)
    bot: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def take_from(self, source: Path, folder: Path) -> None:
        """`folder` is where the tune.toml will be."""
        installed = None if source.exists() else shutil.which(source)
        if _is_engine(Path(installed or source)):
            path = os.path.relpath(source, folder) if not source.is_absolute() else str(source)
            self._from_engine(str(source) if installed else path if "/" in path else f"./{path}", folder)
        elif source.suffix.lower() in JSON_ENDINGS:
            self._add(weights_knobs(source))
        elif source.suffix.lower() in LANGUAGES:
            self._from_source(source, folder)
        elif re.search(r"^\s*cmd_play_(game|match)\s*=", text := read_text(source), re.MULTILINE):
            self._from_arena(source)
        elif re.search(r"test_steps|^\s*score_regex\s*=", text, re.MULTILINE):
            found = Pahcer(source, folder)
            self.template = SOLVER
            self.match = found.match
            self.bot = found.bot
            self.notes.append("Every file that matches inputs is used, whatever pahcer's seeds were.")
        elif MAY_HAVE_MARKS.search(text.encode()):
            self._from_source(source, folder)
        elif source.suffix.lower() in ENDINGS:
            self._add(weights_knobs(source))
        else:
            self._add(spsa_knobs(text, source))

    def _from_engine(self, program: str, folder: Path) -> None:
        check_executable(program, folder)
        declared = Declared(Launch([program], str(folder)))
        options = [option for option in declared.options.values() if NAME.fullmatch(option.name)]
        self.offered = {option.name: keys for option in options if (keys := option.knob_keys())}
        self.template = ENGINE
        self.match = {"game": CHESS}
        self.bot = {"command": shlex.quote(program)}
        if left := [option.name for option in declared.options.values() if option.name not in self.offered]:
            self.notes.append(f"Options of {declared.name} that are left alone: {', '.join(left)}.")

    def settle(self) -> None:
        """After the last source."""
        if self.match.get("game") == CHESS and not self.knobs and not self.marked:
            if not self.offered:
                raise InputError(
                    f"{self.bot['command']} has no option to tune. Build it with its tuning options on, or mark its "
                    "source."
                )
            self.knobs = self.offered
        if "inputs" in self.match and not self.knobs and not self.marked:
            self.notes.append("Put the solver's own knobs in [params], or mark its source and add that as a --from.")

    def _add(self, found: Imported) -> None:
        guessed = []
        self.notes += found.notes
        for name, knob in found.knobs.items():
            default = knob["default"]
            if isinstance(default, str) and "choices" not in knob:
                self.notes.append(f"{name} is text with no known choices, so it was left out.")
                continue
            if not isinstance(default, str | bool) and "choices" not in knob and not {"min", "max"} <= knob.keys():
                reach = abs(default) or 1
                low = default / 4 if knob.get("log") else default - reach
                self.guessed[name] = KnobKeys(default=default, min=low, max=default + reach)
                guessed.append(name)
            self.knobs[name] = knob
        if guessed:
            self.notes.append(f"Check the ranges, which are guesses, or remove them: {', '.join(guessed)}.")

    def _from_source(self, source: Path, folder: Path) -> None:
        marked = MarkedSource(source)
        path = os.path.relpath(source, folder)
        knobs = knobs_of([marked])
        needs_choices = any(isinstance(knob["default"], str) and "choices" not in knob for knob in knobs.values())
        if READS_ITS_OWN not in marked.code and not needs_choices:
            self.marked |= knobs
            self.sources.append(path)
            self.needs_commands |= not marked.language
            self.notes.append(
                f"Its knobs are the marks in {source}, as they are whenever a command runs: {', '.join(knobs)}."
            )
            return
        self._add(
            Imported(
                knobs,
                ["While it is tuned, the bot must read each knob from its TUNE_ variable. tune check tests that."],
            )
        )
        if self.template == REFEREED:
            self.bot = _usual_commands(source, path, marked.code)

    def _from_arena(self, source: Path) -> None:
        settings = dict(_leaves(read_toml(source)))
        command = str(settings.get("cmd_play_game") or settings.get("cmd_play_match") or "")
        seats = re.findall(r"[%{]P([1-8])[%}]", command)
        stated = settings.get("n_players") or settings.get("min_players") or 2
        needs_shell = "cmd_play_game" in settings and re.search("[|&;<>$]", command)  # psyleague gives it to one
        self.match = {
            "players": int(max(seats)) if seats else stated if isinstance(stated, int) else str(stated),
            "referee": shlex.join(["sh", "-c", command]) if needs_shell else command,
        }
        if settings.get("symmetric") is True:
            self.match["symmetric"] = True
        if settings.get("max_players", stated) != stated:
            self.notes.append(
                f"The arena plays from {stated} to {settings['max_players']} players, and a study has one number of "
                f"them. It is {self.match['players']}; for another, change match.players."
            )
        self.notes.append(
            "The arena's script now gets each bot as the path of a program. Have it run that path as it is."
        )
        if build := settings.get("cmd_bot_setup") or settings.get("cmd_build"):
            self.notes.append(
                f"The arena builds its bots with {build}, which is not taken over. To tune the same program, give its "
                "flags in the build of [bot], with a command."
            )
        if "{SEED}" not in command:
            self.notes.append(
                "The command takes no seed, so games cannot be paired. Pass it {seed}, and have the script use it."
            )

    def text(self) -> str:
        document = tomlkit.parse(self.template)
        document["name"] = self.name
        document["match"].update(self.match)
        document["params"].update(
            _tables(self._with_guesses(self.knobs, {}) or ({} if self.sources else EXAMPLE_KNOBS))
        )
        bot = document["bot"]
        bot.update(keys := self._bot_keys())
        unused = ({"params"} if self.needs_commands else {"command", "params"}) - keys.keys() if self.sources else set()
        for key in [key for key, value in bot.items() if value == "" or key in unused]:
            del bot[key]
        return tomlkit.dumps(document)

    def merged_into(self, text: str) -> str:
        """An existing file takes the new knobs, and keeps everything that the sources do not speak of."""
        document = tomlkit.parse(text)
        params, bot = (document.setdefault(key, tomlkit.table()) for key in ("params", "bot"))
        if self.match:
            match = document.setdefault("match", tomlkit.table())
            match.update(self.match)
            for key in (key for key in KINDS_OF_GAME if key not in self.match):
                match.pop(key, None)
        knobs = self.knobs if "source" in bot else self.knobs | self.marked
        for name, knob in self._with_guesses(knobs, params).items():
            if name not in params:
                params.update(_tables({name: knob}))
            elif not isinstance(params[name], Mapping):
                raise InputError(f"params.{name} must be a table. Write it like {{ default = 3 }}, and try again.")
            elif not knob.items() <= params[name].items():
                comment = params[name].trivia.comment
                params.update(_tables({name: {**params[name], **knob}}))
                if comment:
                    params[name].comment(comment)
        listed = bot.get("source", [])
        self.sources = list(dict.fromkeys([*([listed] if isinstance(listed, str) else listed), *self.sources]))
        if "source" in bot or "command" not in bot:
            bot.update({key: value for key, value in self._bot_keys().items() if key == "source" or key not in bot})
        if self.template != REFEREED:  # an engine or pahcer's file says how the bot is run
            bot.update(self._bot_keys())
        return tomlkit.dumps(document)

    def _with_guesses(self, knobs: dict[str, KnobKeys], written: Container[str]) -> dict[str, KnobKeys]:
        """A guess never takes the place of what the user wrote."""
        return {name: knob if name in written else self.guessed.get(name, {}) | knob for name, knob in knobs.items()}

    def _bot_keys(self) -> Mapping[str, str | list[str]]:
        if not self.sources:
            return self.bot
        commands = {} if self.template == REFEREED else self.bot
        return {"source": self.sources[0] if len(self.sources) == 1 else self.sources, **commands}

    def check(self) -> None:
        validated(Config, {"params": self.knobs | self.marked or EXAMPLE_KNOBS, "match": {}}).knob_schema()


def _tables(knobs: Mapping[str, Mapping[str, object]]) -> dict[str, InlineTable]:
    def spaced(knob: Mapping[str, object]) -> InlineTable:
        table = tomlkit.value(
            "{ " + ", ".join(tomlkit.dumps({key: value}).strip() for key, value in knob.items()) + " }"
        )
        assert isinstance(table, InlineTable)
        return table

    return {name: spaced(knob) for name, knob in knobs.items()}


def _leaves(node: object) -> list[tuple[str, object]]:
    if isinstance(node, list):
        return [leaf for each in node for leaf in _leaves(each)]
    if not isinstance(node, dict):
        return []
    return [leaf for key, value in node.items() for leaf in (_leaves(value) or [(key, value)])]
