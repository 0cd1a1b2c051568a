import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import optuna
import psutil
import pytest
from optuna_dashboard import get_note, save_note

import tuning
from benchmarks.running import free_port, is_listening
from tests.conftest import wait_until
from tests.helpers import SHORT, elo_game, python_game

MARKUP = "<img src=x onerror=document.title='hacked'> *bold*"
GAME = 'return [seat["x"] + random.random() for seat in seats]'
SCREENS = [(390, 844, "dark", "rgb(20, 24, 31)"), (1280, 800, "light", "rgb(255, 255, 255)")]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET, chromium_sandbox=os.geteuid() != 0)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(90_000)
        page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1")), lambda route: route.abort())
        yield page
        browser.close()


@pytest.fixture
def serve(spawn):
    def start():
        port = free_port()
        server = spawn("dashboard", "--port", port, stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(port))
        assert {each.laddr.ip for each in psutil.Process(server.pid).net_connections()} == {"127.0.0.1"}
        return f"http://127.0.0.1:{port}"

    return start


def on_each_screen(page):
    for width, height, scheme, paper in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == paper
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        yield height


def test_the_first_screen_of_both_pages_says_whether_it_is_better_and_what_to_paste(tune, serve, page):
    knobs = f'x = {{ default = 0.2, min = 0.0, max = 1.0, help = "</td>{MARKUP}" }}\nheld = {{ default = 1 }}'
    tune("start", python_game(GAME, knobs), "--name", MARKUP, "--set", "held=20", *SHORT)
    exported = tune("export", MARKUP).json
    assert tune("report", MARKUP, "-o", "report.html").status == 0
    address = serve()
    for is_served in (False, True):
        page.goto(address if is_served else Path("report.html").resolve().as_uri())
        if is_served:
            assert "Verdict: better" in page.inner_text("section")
            page.get_by_role("link", name=MARKUP).click()
        assert page.inner_text("h1") == MARKUP
        assert re.match(
            r"Verdict: better\s+\+\d+ Elo .* against the defaults with held=20", page.inner_text("#verdict")
        )
        assert json.loads(page.inner_text("#values")) == exported
        for height in on_each_screen(page):
            assert page.locator("#values").bounding_box()["y"] < height - 100
        assert page.locator("#strength .band").count() > 0
        assert MARKUP in page.inner_text("#knobs")
        assert page.locator("img").count() == 0

    page.get_by_role("link", name="Its trials").click()
    for words in ("Strength against games", "Each knob's path"):
        page.get_by_text(words).first.wait_for(state="attached")
    page.locator("#evaltune").get_by_text("Verdict: better").wait_for()
    page.goto(f"{address}/dashboard/studies/1/note")
    page.get_by_text("Values to use").wait_for()
    assert json.loads(page.locator("main pre").inner_text()) == exported
    assert page.locator("img[src=x]").count() == 0


def test_the_dashboard_and_tune_agree_on_renaming_and_deleting(tune, serve):
    tune("start", python_game(GAME), *SHORT)
    address = serve()

    def ask(method, path, **body):
        request = Request(
            address + path, json.dumps(body).encode(), {"Content-Type": "application/json"}, method=method
        )
        with build_opener(ProxyHandler({})).open(request) as answer:
            return answer.read()

    assert json.loads(ask("POST", "/api/studies/1/rename", study_name="new"))["study_name"] == "new"
    assert [study["study"] for study in tune("status", "--json").json] == ["new"]
    with pytest.raises(HTTPError, match="400"):
        ask("POST", "/api/studies/1/rename", study_name="default")
    ask("DELETE", "/api/studies/1")
    assert tune("status", "--json").json == []


def test_the_plain_dashboards_note_keeps_up_keeps_remarks_and_ends_with_the_export(tune, spawn):
    file = python_game(f"time.sleep(0.002); {GAME}")
    spawn("start", file, "--time", "1h", "--jobs", 1, stderr=subprocess.DEVNULL)
    wait_until(lambda: re.search(r"Running estimate: [+-]", tune("status", "game").out))
    study = tuning.load("game").study
    first = wait_until(lambda: "left with the verdict" in (note := get_note(study)) and note)
    assert first.startswith("## Running")
    wait_until(lambda: get_note(study) != first)
    assert tune("stop", "game").status == 0
    save_note(study, get_note(study).replace("### ", "My remark\n### "))
    spawn("start", file, "--jobs", 1, stderr=subprocess.DEVNULL)
    wait_until(lambda: get_note(study).startswith("My remark\n\n## Running"))
    assert tune("stop", "game").status == 0
    last = get_note(study)
    assert last.startswith("My remark\n\n## Stopped")
    assert json.loads(re.search(r"(?s)\{.*\}", last)[0]) == tune("export", "game").json


def test_a_study_that_the_plain_dashboard_deleted_comes_back(tune):
    file = python_game(GAME)
    values = tune("start", file, *SHORT, "--json").json["params"]
    optuna.delete_study(study_name="game", storage="sqlite:///studies.db")
    assert tune("start", file).status == 0
    assert tuning.load("game").study.best_params == values


@pytest.mark.parametrize(("target", "effort"), [("puzzle-eval", "depth1"), ("forest-mcts", "tiny")])
def test_the_report_steps_through_a_lost_game(tune, page, a_changed_result, monkeypatch, target, effort):
    monkeypatch.setattr("params.schema.Knob.nudged", lambda knob, value: knob.far_values(value)[1])
    only = "centre" if target == "puzzle-eval" else "rollout_days"
    tune(
        "start",
        target,
        "--only",
        only,
        "--effort",
        effort,
        "--confirm-effort",
        effort,
        "--games",
        20,
        "--confirm-games",
        24,
    )
    page.goto(Path(tune("report", target).out.strip()).resolve().as_uri())
    game = page.locator(".game").first
    before = game.locator(".board").inner_text()
    for _ in range(4):
        game.locator(".forward").click()
    assert game.locator(".board").inner_text() != before
    seat = int(re.search(r"as player (\d)", page.locator("#lost summary").first.inner_text())[1]) - 1
    game.locator("input").press("End")
    shown = list(map(float, re.findall(r"-?\d+", game.locator(".caption").inner_text())))
    replayed = list(map(float, tune(*shlex.split(page.locator(".replay").first.inner_text())[1:]).out.split()))
    assert shown[seat] <= shown[1 - seat]
    assert replayed[seat] < replayed[1 - seat]


def test_a_scan_is_a_page_in_order_with_bounds_shown_as_bounds(tune, page):
    file = elo_game("-abs(k['x'] - 20) ** 2.5", "x = { default = 15, min = 0, max = 50 }")
    assert tune("scan", file, "x", "--values", "30,10,20,50,15").status == 0
    page.goto(Path("scan-x.html").resolve().as_uri())
    assert page.locator("#scan td:first-child").all_inner_texts() == ["10", "15 (base)", "20", "30", "50"]
    assert "game · effort default" in page.inner_text("body")
    assert page.locator("#scan tr:last-child circle").count() == 0
    assert "or less" in page.inner_text("#scan tr:last-child")
    assert len(list(on_each_screen(page))) == 2
