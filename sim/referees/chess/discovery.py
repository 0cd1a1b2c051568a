"""Asking an engine what options it has."""

import shlex
from contextlib import closing

from params.errors import InputError, printable, shown, suggestion
from sim.process.launch import Launch
from sim.process.program import ProgramError
from sim.referees.chess.engine import Engine
from sim.referees.chess.options import Option


class Declared:
    def __init__(self, launch: Launch, seconds: float = 60) -> None:
        stderr = ""
        try:
            with closing(Engine(launch)) as engine:
                try:
                    engine.greet(seconds)
                finally:
                    stderr = engine.program.stderr.text()
        except ProgramError as error:
            raise InputError(
                printable(f"{shlex.join(launch.command)} {error}. Check that it is a UCI engine.\n{stderr}".strip())
            ) from None
        self.name, self.options = engine.name, engine.options

    def __getitem__(self, name: str) -> Option:
        if name.lower() not in self.options:
            known = [option.name for option in self.options.values()]
            raise InputError(f"the engine has no option {shown(name)}. {suggestion(name, known)}")
        return self.options[name.lower()]
