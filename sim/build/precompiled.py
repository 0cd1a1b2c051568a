"""C++'s standard library is most of a small bot's build, and of its start. The search pays for each only once."""

import os
import re
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path

from sim.build.languages import CPP_FLAGS, Words
from sim.build.project import private_folder
from sim.build.running import run_build
from sim.process.launch import Launch

COMMENT = re.compile(rb"(?s)/\*.*?\*/|//[^\n]*")
SETTING = re.compile(rb"\s*(#\s*(pragma\s+(GCC\s+(optimize|target|option)|comment)|define|undef)\b[^\\]*)?")
STANDARD_HEADER = re.compile(rb"\s*#\s*include\s*<[^>]+>\s*")


def opening_of(code: bytes) -> bytes:
    """The standard headers that it begins with, and the settings that they are compiled under."""
    lines: list[bytes] = []
    opening = b""
    for line in COMMENT.sub(b"", code.removeprefix(b"\xef\xbb\xbf")).splitlines():
        if not STANDARD_HEADER.fullmatch(line) and not SETTING.fullmatch(line):
            break
        lines.append(line)
        if STANDARD_HEADER.fullmatch(line):
            opening = b"\n".join([*lines, b""])
    return opening


@cache
def static_flags() -> Words:
    """With the library inside it, a program starts a millisecond sooner. None where that is not installed."""
    said = subprocess.run(["g++", "-print-file-name=libstdc++.a"], capture_output=True, check=False).stdout
    return ("-static-libstdc++", "-static-libgcc") if os.path.isfile(said.strip()) else ()


class Precompiled:
    def __init__(self, opening: bytes) -> None:
        self._opening = opening
        self._folder: Path | None = None
        self._flags: Words = ()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine compiles its own."""
        return Precompiled, (self._opening,)

    def flags(self) -> Words:
        """For g++. None if the headers do not compile by themselves."""
        with self._lock:
            if not self._folder:
                self._folder = private_folder()
                header = self._folder / "opening.h"
                header.write_bytes(self._opening)
                command = ["g++", *CPP_FLAGS, "-x", "c++-header", str(header), "-o", f"{header}.gch"]
                self._flags = () if run_build(Launch(command)).problem else ("-include", str(header))
            return self._flags

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
