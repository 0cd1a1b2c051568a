"""The manual's commands work as they are written, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from tests.conftest import ROOT
from tuning.cli.main import app

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?s)(<!-- [^\n]* -->\n)?```sh\n(.*?)```")  # a comment says why it is not run
GIT_USER = {f"GIT_{role}_{key}": "a@example.org" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


def script_of(page):
    return "".join(block for reason, block in BLOCK.findall(page.read_text()) if not reason).replace("uv run ", "")


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("git")), reason="needs g++ and git")
@pytest.mark.parametrize("page", [page for page in PAGES if "tune " in script_of(page)], ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page):
    shutil.copytree(ROOT / "examples", "examples")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ran = subprocess.run(
        ["bash", "-exc", script_of(page)], env=os.environ | path | GIT_USER, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


def test_every_command_in_the_manual_has_the_options_that_it_is_given():
    commands = typer.main.get_command(app).commands
    blocks = [block for page in PAGES for _, block in BLOCK.findall(page.read_text())]
    lines = re.findall(r"(?m)^(?:uv run )?tune (.*)", "".join(blocks))
    assert len(lines) > 30
    for name, *words in (shlex.split(line, comments=True) for line in lines):
        known = {flag for option in commands[name].params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / (name or page.name)
        assert linked.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
