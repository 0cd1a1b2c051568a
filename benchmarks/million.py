"""A study of a million cheap games: its memory, its size, and how fast it resumes and opens. Needs Chromium.

python -m benchmarks.million
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.running import TUNE, free_port, is_listening, query, seconds_for

GAMES = 1_000_000
START = ["start", "puzzle-eval", "--games", str(GAMES), "--effort", "depth1", "--confirm-effort", "depth1"]
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def wait_for(condition: Callable[[], object], process: subprocess.Popen[bytes]) -> None:
    while not condition():
        if process.poll() is not None:
            raise RuntimeError(f"{process.args!r} ended too soon.")
        time.sleep(0.1)


def games_played(store: Path) -> int:
    found = query(store, "select json_extract(document, '$.games') from evaltune_journal where key = 'stage/0'")
    return int(found[0][0]) if found else 0


def search(store: Path) -> None:
    def spawned() -> subprocess.Popen[bytes]:
        return subprocess.Popen([*TUNE, *START, "--storage", store], stdout=subprocess.DEVNULL)

    process = spawned()
    for games in (0.1 * GAMES, 0.5 * GAMES, 0.9 * GAMES):
        wait_for(lambda games=games: games_played(store) >= games, process)  # type: ignore[misc]
        print(f"Memory at {games:,.0f} games: {psutil.Process(process.pid).memory_info().rss / 1e6:.0f} MB", flush=True)
    process.kill()
    process.wait()
    before, process = games_played(store), spawned()
    seconds = seconds_for(lambda: wait_for(lambda: games_played(store) > before, process))
    print(f"After kill -9, the same command had stored more games in {seconds:.1f} s.", flush=True)
    if process.wait():
        raise RuntimeError("The resumed study failed.")


def dashboard_seconds(store: Path) -> float:
    port = free_port()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page()
        page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        server = subprocess.Popen(
            [*TUNE, "dashboard", "--port", str(port), "--storage", store], stderr=subprocess.DEVNULL
        )
        try:
            wait_for(lambda: is_listening(port), server)
            start = time.perf_counter()
            page.goto(f"http://127.0.0.1:{port}/study?name=puzzle-eval")
            page.locator("#knobs .band").first.wait_for(timeout=60_000)
            return time.perf_counter() - start
        finally:
            server.kill()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "studies.db")
        search(store)
        print(f"On disk: {sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6:.1f} MB")
        print(f"Its page showed the curves in {dashboard_seconds(store):.1f} s.")


if __name__ == "__main__":
    main()
