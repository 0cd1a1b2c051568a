import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from benchmarks.running import free_port, is_listening
from tests.conftest import wait_until
from tests.helpers import SHORT, python_game

MARKUP = "<img src=x onerror=document.title='hacked'> *bold*"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET, chromium_sandbox=os.geteuid() != 0)
        page = browser.new_page(viewport={"width": 1400, "height": 2400})
        page.set_default_timeout(90_000)
        page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1")), lambda route: route.abort())
        yield page
        browser.close()


def test_the_report_and_the_dashboard_show_the_verdict_and_charts_and_markup_as_text(tune, spawn, page):
    knob = f'x = {{ default = 0.2, min = 0.0, max = 1.0, help = "</td>{MARKUP}" }}'
    tune("start", python_game('return [seat["x"] + random.random() for seat in seats]', knob), "--name", MARKUP, *SHORT)
    assert tune("report", MARKUP, "-o", "report.html").status == 0
    page.goto(Path("report.html").resolve().as_uri())
    page.wait_for_selector("#knobs svg polyline", state="attached")
    assert page.inner_text("#verdict").startswith("Verdict: better")
    assert page.locator("#strength .band").count() > 0
    assert page.inner_text("h1") == MARKUP
    assert MARKUP in page.inner_text("#knobs")
    assert page.locator("img").count() == 0

    port = free_port()
    server = spawn("dashboard", "--port", port, stderr=subprocess.DEVNULL)
    wait_until(lambda: is_listening(port))
    assert {each.laddr.ip for each in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
    page.goto(f"http://127.0.0.1:{port}/dashboard/studies/1")
    for words in ("Strength against games", "Each knob's path", MARKUP):
        page.get_by_text(words).first.wait_for()
    page.goto(f"http://127.0.0.1:{port}/dashboard/studies/1/note")
    for words in ("Verdict: better", "The best trial is the result", "Recommended values"):
        page.get_by_text(words).first.wait_for()
    assert page.locator("img[src=x]").count() == 0


def test_the_plain_dashboards_note_keeps_up_with_a_running_study(tune, spawn, page):
    file = python_game('time.sleep(0.002); return [seat["x"] + random.random() for seat in seats]')
    spawn("start", file, "--time", "1h", "--jobs", 1, stderr=subprocess.DEVNULL)
    wait_until(lambda: re.search(r"Running estimate: [+-]", tune("status", "game").out))
    port, plain = free_port(), [str(Path(sys.executable).with_name("optuna-dashboard"))]
    spawn("sqlite:///studies.db", "--port", port, program=plain, stderr=subprocess.DEVNULL)
    wait_until(lambda: is_listening(port))

    def estimate():
        page.goto(f"http://127.0.0.1:{port}/dashboard/studies/1/note")
        page.get_by_text("search games").first.wait_for()
        return re.search(r"Running estimate: [+-].*|$", page.inner_text("body"))[0]

    first = wait_until(estimate)
    assert wait_until(lambda: estimate() not in ("", first))


@pytest.mark.parametrize(("target", "effort"), [("puzzle-eval", "depth1"), ("forest-mcts", "tiny")])
def test_the_report_steps_through_a_game(tune, page, target, effort):
    tune("start", target, "--effort", effort, "--confirm-effort", effort, "--games", 48, "--confirm-games", 4)
    page.goto(Path(tune("report", target).out.strip()).resolve().as_uri())
    before = page.inner_text("#board")
    for _ in range(4):
        page.click("#forward")
    assert page.inner_text("#board") != before
