"""A small bot in each language prints its skill, which is best at A = 3, B = 20 and T[1] = 8."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from params.marks.source import MarkedSource, knobs_of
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
    summary = tune("start", name, *SOLO, "--games", 60, "--confirm-games", 20, "--only", "b,t_1", "--json").json
    assert summary["verdict"]["result"] == "better"
    assert Path(name).read_text() == text
    assert tune("export", summary["study"], "--into", name).status == 0
    gain = float(subprocess.check_output(ordinary, shell=True)) - START_SCORE
    assert gain == pytest.approx(summary["verdict"]["mean"])
    assert {knob["name"]: knob["default"] for knob in tune("params", name, "--json").json} == summary["params"]


# Every way to write a sign that the language has. Each prints its marked numbers in order.
SIGNED = {
    "bot.cpp": """#include <cstdio>
#define A -5  // tune
#define ROW {7, -8, - 9}  // tune
#define PAIR(x, y) x, y
template <int N> int size() { return N; }
int last() { return-3; }  // tune: e
int main() {
    int row[] = ROW;
    double pair[] = {PAIR(-1.5, +2.5)};  // tune
    int gap = 0-4;  // tune: gap at=2
    int n = size<-6>();  // tune
    printf("%d %d %d %d %d %f %f %d %d", A, row[0], row[1], row[2], last(), pair[0], pair[1], 0 -gap, n);
}
""",
    "bot.c": """#include <stdio.h>
#define A (-5)  // tune
enum { B = -2, C = - 3 };  // tune
const float T[] = {-0.5f, 1.5f, -2e0f};  // tune
int main(void) {
    long w = (long)-7;  // tune
    printf("%d %d %d %f %f %f %ld", A, B, C, T[0], T[1], T[2], w);
}
""",
    "bot.rs": """const A: i32 = -5; // tune
fn size<const N: i32>() -> i32 { N }
fn main() {
    let w: Vec<i32> = vec![5, -7, - 9]; // tune
    let t: Vec<(f64, f64)> = vec![ // tune
        (-0.5, 1.5), // the first
        (-2.5_f64, -3.5),
    ];
    let zero = w[0] * 0;
    let gap = vec![zero-4]; // tune: gap
    let n = size::<-6>(); // tune
    print!("{} {} {} {} {} {} {} {} {} {}", A, w[0], w[1], w[2], t[0].0, t[0].1, t[1].0, t[1].1, -gap[0], n);
}
""",
    "Bot.java": """public class Bot {
    static final long A = -5L;  // tune
    static final float[] T = {-0.5f, - 2, +3};  // tune
    static int last() { return-3; }  // tune: e
    public static void main(String[] a) { System.out.print(A + " " + T[0] + " " + T[1] + " " + T[2] + " " + last()); }
}
""",
    "bot.cs": """class Bot {
    const int A = -5;  // tune
    static double[] T = {-0.5, - 2, +3};  // tune
    static void Main() { System.Console.Write(A + " " + T[0] + " " + T[1] + " " + T[2]); }
}
""",
    "bot.go": """package main

const A = -5 // tune

var T = []float64{-0.5, - 2, +3} // tune

func main() {
	zero := 0
	gap := zero-4 // tune: gap
	println(A, T[0], T[1], T[2], -gap)
}
""",
    "bot.py": """A = -5  # tune
T = [-0.5, - 2, +3]  # tune
D = {"up": -1, "down": -1}  # tune
power = 2 ** 1  # tune: at=1
print(A, *T, *D.values(), power)
""",
    "bot.js": """const A = -5;  // tune
const T = [-0.5, - 2, +3];  // tune
const power = 2 ** 1;  // tune: at=1
console.log(A, ...T, power);
""",
    "bot.sh": "A=-5 # tune\nB=$((- 7)) # tune\necho $A $B",
}


@pytest.mark.parametrize("name", SIGNED)
def test_the_program_prints_whatever_values_are_written_into_it(name):
    ordinary = BOTS[name][0] if name in BOTS else f"sh {name}"
    if not shutil.which(compiler := ordinary.split()[0]):
        pytest.skip(f"{compiler} is not installed")
    Path(name).write_text(SIGNED[name])
    rng = random.Random(name)
    values = {knob: keys["default"] for knob, keys in knobs_of([MarkedSource(Path(name))]).items()}
    drawn = {knob: rng.randint(1, 999) / (1 if isinstance(values[knob], int) else 8) for knob in values}
    signs = {knob: rng.choice([-1, 1]) for knob in values}
    for turn in (0, 1, -1):  # as it is written, and then each knob with either sign
        if turn:
            values = {knob: type(value)(turn * signs[knob] * drawn[knob]) for knob, value in values.items()}
            Path(name).write_text(SIGNED[name])
            Path(name).write_bytes(MarkedSource(Path(name)).with_values(values))
        ran = subprocess.run(f"({ordinary}) 2>&1", shell=True, capture_output=True, text=True)
        assert list(map(float, ran.stdout.splitlines()[-1].split())) == list(values.values()), ran.stdout


def test_a_missing_compiler_and_a_missing_game_are_named(tune, monkeypatch):
    write(bot_rs="const A: i32 = 1; // tune\nfn main() {}", bot_py="A = 1  # tune")
    assert "Add --game" in tune("start", "bot.py").err
    monkeypatch.setenv("PATH", "/nowhere")
    ran = tune("start", "bot.rs", "--game", "puzzle")
    assert ran.status == 2
    assert "needs rustc" in ran.err
