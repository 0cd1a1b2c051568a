"""A small bot in each language prints its skill, which is best at A = 3, B = 20 and T[1] = 8."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import write

BOTS = {
    "bot.cpp": ("g++ -std=c++17 bot.cpp -o plain && ./plain", """#include <cstdio>
#define int long long
struct W { static constexpr double A = 1; };  // tune
#define B 12  // tune
constexpr int T[] = {1, 4};  // tune
constexpr double square(double x) { return x * x; }
constexpr double LOSS = 9 * square(W::A - 3) + square(B - 20);
static_assert(B > -999);
signed main() { printf("%.6f\\n", -LOSS - 4 * square(T[1] - 8)); }
"""),
    "bot.c": ("gcc bot.c -o plain && ./plain", """#include <stdio.h>
static const double A = 1;  // tune
#define B 12  // tune
const int T[] = {1, 4};  // tune
int gap = B - 20;
int main(void) { printf("%.6f\\n", -9 * (A - 3) * (A - 3) - gap * gap - 4 * (T[1] - 8) * (T[1] - 8)); }
"""),
    "bot.rs": ("rustc bot.rs -o plain && ./plain", """struct W;
impl W { const A: f64 = 1.0; }  // tune
const B: i32 = 12;  // tune
static T: [i64; 2] = [1, 4];  // tune
const GAP: i32 = B - 20;
fn main() { println!("{:.6}", -9.0 * (W::A - 3.0).powi(2) - (GAP * GAP) as f64 - (4 * (T[1] - 8).pow(2)) as f64); }
"""),
    "Bot.java": ("java Bot.java", """public class Bot {
    static final float A = 1;  // tune
    static final short B = 12;  // tune
    static final int[] T = {1, 4};  // tune
    public static void main(String[] a) {
        System.out.println(-9 * (A - 3) * (A - 3) - (B - 20) * (B - 20) - 4 * (T[1] - 8) * (T[1] - 8));
    }
}
"""),
    "bot.cs": ("mcs bot.cs -out:plain.exe && mono plain.exe", """class Bot {
    const int GAP = B - 20;
    const double A = 1;  // tune
    const int B = 12;  // tune
    static int[] T = {1, 4};  // tune
    static void Main() { System.Console.WriteLine(-9 * (A - 3) * (A - 3) - GAP * GAP - 4 * (T[1] - 8) * (T[1] - 8)); }
}
"""),
    "bot.go": ("go build -o plain bot.go && ./plain", """package main

import "fmt"

const (
	A float64 = 1 // tune
	B         = 12 // tune
	GAP       = (B*2.0/4 - 10) * 2
)

var T = []int{1, 4} // tune

func main() { fmt.Println(-9*(A-3)*(A-3) - GAP*GAP - float64(4*(T[1]-8)*(T[1]-8))) }
"""),
    "bot.py": ("python3 bot.py", '''"""A bot."""
A = 1.0  # tune
B = 12  # tune
T = [1, 4]  # tune
print(-9 * (A - 3) ** 2 - (B - 20) ** 2 - 4 * (T[1] - 8) ** 2)
'''),
    "bot.js": ("node bot.js", """"use strict";
const A = 1.0;  // tune
const B = 12;  // tune
const T = [1, 4];  // tune
console.log(-9 * (A - 3) ** 2 - (B - 20) ** 2 - 4 * (T[1] - 8) ** 2);
"""),
}  # fmt: skip
START_SCORE = -164
SOLO = ("--referee", "sh referee.sh {p1}", "--players", 1)


@pytest.fixture(autouse=True)
def _referee():
    write(referee_sh='echo "Score = $("$1")"')


@pytest.mark.parametrize("name", BOTS)
def test_from_bare_marks_to_a_submission_that_is_the_program_of_the_verdict(tune, name):
    ordinary, text = BOTS[name]
    if not shutil.which(compiler := ordinary.split()[0]):
        pytest.skip(f"{compiler} is not installed")
    Path(name).write_text(text)
    summary = tune("start", name, *SOLO, "--games", 24, "--confirm-games", 20, "--only", "b,t_1", "--json").json
    assert summary["verdict"]["result"] == "better"
    assert Path(name).read_text() == text
    assert tune("export", summary["study"], "--into", name).status == 0
    gain = float(subprocess.check_output(ordinary, shell=True)) - START_SCORE
    assert gain == pytest.approx(summary["verdict"]["mean"])
    assert {knob["name"]: knob["default"] for knob in tune("params", name, "--json").json} == summary["params"]


def test_a_missing_compiler_and_a_missing_game_are_named(tune, monkeypatch):
    write(bot_rs="const A: i32 = 1; // tune\nfn main() {}", bot_py="A = 1  # tune")
    assert "Add --game" in tune("start", "bot.py").err
    monkeypatch.setenv("PATH", "/nowhere")
    ran = tune("start", "bot.rs", *SOLO)
    assert ran.status == 2
    assert "needs rustc" in ran.err
