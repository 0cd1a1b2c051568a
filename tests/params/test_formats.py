import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from params.formats import FORMATS
from params.schema import Schema, choice, integer, number, switch
from tuning.scaffold.draft import Draft

AWKWARD = 'it\'s "a" \\u0022 $(b) ??/ é'
SCHEMA = Schema(
    (
        integer("class", -3, -5, 2**40),
        integer("big", 2**40, 0, 2**41),
        number("my.greed", 1e-07, 0, 1),
        switch("eager", True),
        choice("style", AWKWARD, (AWKWARD, "calm")),
    )
)
VALUES = SCHEMA.defaults()
READERS = {
    "env": (
        "sh",
        "read.sh",
        'set -e\n{}printf "%s\\n" "$TUNE_CLASS" "$TUNE_BIG" "$TUNE_MY_GREED" "$TUNE_EAGER" "$TUNE_STYLE"',
        "sh read.sh",
    ),
    "python": (
        sys.executable,
        "read.py",
        "{}print(CLASS, BIG, MY_GREED, EAGER, STYLE, sep='\\n')",
        f"'{sys.executable}' read.py",
    ),
    "cpp": (
        "g++",
        "read.cpp",
        "#include <cstdio>\n{}int main() {{ "
        'printf("%d\\n%lld\\n%g\\n%s\\n%s", CLASS, BIG, MY_GREED, EAGER ? "true" : "false", STYLE); }}',
        "g++ -std=c++14 read.cpp -o read && ./read",
    ),
    "rust": (
        "rustc",
        "read.rs",
        '{}fn main() {{ println!("{{}}\\n{{}}\\n{{}}\\n{{}}\\n{{}}", CLASS, BIG, MY_GREED, EAGER, STYLE); }}',
        "rustc read.rs && ./read",
    ),
    "java": (
        "javac",
        "Read.java",
        "class Read {{ public static void main(String[] a) throws Exception {{ System.out.write((Params.CLASS + "
        '"\\n" + Params.BIG + "\\n" + Params.MY_GREED + "\\n" + Params.EAGER + "\\n" + Params.STYLE + "\\n")'
        '.getBytes("UTF-8")); }} }}\n{}',
        "java Read.java",
    ),
}


@pytest.mark.parametrize("format", READERS)
def test_each_language_reads_its_export_back(format):
    tool, file, template, command = READERS[format]
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    Path(file).write_text(template.format(FORMATS[format](VALUES, SCHEMA)), encoding="utf-8")
    small, big, greed, eager, style = subprocess.check_output(command, shell=True, encoding="utf-8").splitlines()
    assert [int(small), int(big), float(greed), eager.lower() == "true", style] == list(VALUES.values())


def test_data_formats_read_back():
    assert json.loads(FORMATS["json"](VALUES, SCHEMA)) == VALUES == tomllib.loads(FORMATS["toml"](VALUES, SCHEMA))


def test_spsa_text_reads_back_through_init():
    Path("spsa.txt").write_text(FORMATS["spsa"](VALUES, SCHEMA))
    draft = Draft("bot")
    draft.take_from(Path("spsa.txt"), Path())
    assert draft.knobs["my.greed"] == {"default": 1e-07, "min": 0.0, "max": 1.0, "step": 0.05}
    assert [knob["default"] for knob in draft.knobs.values()] == [-3, 2**40, 1e-07]
