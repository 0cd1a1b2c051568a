import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from benchmarks.running import free_port, is_listening
from tests.conftest import wait_until
from tests.helpers import SHORT, elo_game, python_game, write

MARKUP = "<img src=x onerror=document.title='hacked'> *bold*"
GAME = 'return [seat["x"] + random.random() for seat in seats]'
STACKER = """COLUMNS = 3  # tune: 1..3
for turn in range(999):
    for _ in range(34):
        input()
    print(turn % 6 if COLUMNS == 3 else 0, 1, flush=True)
"""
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
        assert page.locator("#knobs .start").count() == page.locator("#knobs .result-dot").count() == 1
        assert MARKUP in page.inner_text("#knobs")
        assert page.locator("img").count() == 0

    page.get_by_role("link", name="Its trials").click()
    page.get_by_text("Elo over the starting values, as modelled").first.wait_for(state="attached")
    assert page.locator("img[src=x]").count() == 0
    page.goto(f"{address}/study?name=<img src=x>")
    assert "There is no study '<img src=x>'" in page.inner_text("main")
    page.get_by_role("link", name="All studies").wait_for()


def test_every_warning_of_the_terminal_is_on_the_reports_first_screen_and_in_the_list(tune, serve, page):
    body = (
        'assert all(seat["x"] < 0.3 for seat in seats) or seed % 61\n'
        '    return [seat["x"] + 9 * seat["y"] + random.random() for seat in seats]'
    )
    knobs = "x = { default = 0.2, min = 0.0, max = 1.0 }\ny = { default = 9, min = 0, max = 9 }"
    file = python_game(body, knobs, rest='[[effort]]\nname = "quick"\n[[effort]]\nname = "real"')
    options = "--only x --set y=1 --effort quick --confirm-effort quick --games 480 --confirm-games 400"
    said = tune("start", file, *options.split()).out.partition("Warnings:\n")[2].partition("\n\n")[0]
    warnings = [line for line in said.splitlines() if not line.startswith(" ")]
    for words in ("played worse than the defaults", "below real", "rests on a bound", "Faults by"):
        assert any(words in warning for warning in warnings)
    page.goto(Path(tune("report", "game").out.strip()).resolve().as_uri())
    for height in on_each_screen(page):
        for warning in warnings:
            box = page.locator("#verdict").get_by_text(warning, exact=True).bounding_box()
            assert box["y"] + box["height"] < height
    assert "Values, not to be used" in page.inner_text("#paste")
    page.goto(serve())
    assert page.locator(".worse .warnings li").all_text_contents() == warnings


def test_a_page_follows_a_resumed_study_in_place(tune, spawn, serve, page):
    knobs = "\n".join(f"k{number} = {{ default = 0.2, min = 0.0, max = 1.0 }}" for number in range(14))
    file = python_game('time.sleep(0.002); return [seat["k0"] + random.random() for seat in seats]', knobs)
    study = spawn("start", file, "--time", "1h", "--jobs", 1, stderr=subprocess.DEVNULL)
    wait_until(lambda: re.search(r"Running estimate: [+-]", tune("status", "game").out))
    study.kill()
    study.wait()
    page.goto(f"{serve()}/study?name=game")
    assert "Interrupted" in page.inner_text("#verdict")
    page.get_by_text("2 more").click()
    page.evaluate("window.isTheSamePage = true")
    curve = page.locator("#knobs polyline").first.get_attribute("points")
    spawn("start", file, "--jobs", 1, stderr=subprocess.DEVNULL)
    page.locator("#verdict").get_by_text("left with the verdict").wait_for()
    wait_until(lambda: page.locator("#knobs polyline").first.get_attribute("points") != curve)
    assert page.evaluate("window.isTheSamePage && document.querySelector('#knobs details').open")
    assert len(set(re.findall(r"(?i)running estimate: \S+", page.inner_text("main")))) == 1


def test_optuna_dashboard_forgets_a_deleted_study(tune, serve):
    address = serve()

    def ask(method, path):
        request = Request(address + path, b"{}", {"Content-Type": "application/json"}, method=method)
        with build_opener(ProxyHandler({})).open(request) as answer:
            return json.loads(answer.read())

    for knob in ("aim", "other"):
        tune("start", python_game(GAME.replace('"x"', repr(knob)), f"{knob} = {{ default = 1.0 }}"), *SHORT)
        (listed,) = ask("GET", "/api/studies")["study_summaries"]
        assert [each["name"] for each in ask("GET", f"/api/studies/{listed['study_id']}")["union_search_space"]] == [
            knob
        ]
        assert ask("DELETE", f"/api/studies/{listed['study_id']}") == {}
        tune("delete", "game", "--yes")


def test_marked_source_has_its_changed_lines_to_copy_and_a_board(tune, page, a_changed_result):
    write(bot_py=STACKER)
    tune("start", "bot.py", "--game", "puzzle", "--games", 20, "--confirm-games", 16)
    page.goto(Path(tune("report", "bot").out.strip()).resolve().as_uri())
    copied = page.locator("#values").text_content()
    assert tune("export", "bot", "--into", "bot.py", "--force").status == 0
    assert copied.splitlines() == Path("bot.py").read_text().splitlines()[:1] != STACKER.splitlines()[:1]
    game = page.locator(".game").first
    assert "skull" in game.inner_text()
    game.locator("input").press("End")
    assert "had no room" in game.locator(".caption").inner_text()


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
