"""Arrows only point down. docs/contributing.md draws them."""

import ast

import pytest

from tests.conftest import ROOT

# From the top. Those in one set may not import each other.
LAYERS = [
    *({f"tuning.{name}"} for name in ("cli", "api", "report", "study", "judge", "search", "play", "store")),
    {"sim.registry"},
    {"sim.puzzle", "sim.forest", "sim.private", "sim.referees.chess"},
    *({f"sim.{name}"} for name in ("contest", "outside", "machine", "contract")),
    {"params"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
FORBIDDEN = {
    "params": ("numba", "optuna"),
    "sim": ("optuna", "sqlalchemy"),
    "tuning": ("sim.puzzle", "sim.forest", "params.puzzle", "params.forest"),
}


def layer_of(module):
    return next((name for name in DEPTH if f"{module}.".startswith(f"{name}.")), None)


def wrong_imports(module, source):
    for node in ast.walk(ast.parse(source)):
        names = [each.name for each in getattr(node, "names", []) if isinstance(node, ast.Import | ast.ImportFrom)]
        for name in (f"{node.module}.{each}" if isinstance(node, ast.ImportFrom) else each for each in names):
            own, other = layer_of(module), layer_of(name)
            if (other and other != own and DEPTH[other] <= DEPTH[own]) or name.startswith(
                FORBIDDEN[module.split(".")[0]]
            ):
                yield f"{module} imports {name}"


@pytest.mark.parametrize("package", FORBIDDEN)
def test_every_module_is_in_a_layer_and_imports_only_those_below(package):
    files = [file for file in (ROOT / package).rglob("*.py") if file.parent.name != package or file.stem[0] != "_"]
    modules = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in files}
    assert [module for module in modules if not layer_of(module)] == []
    assert [each for module, file in modules.items() for each in wrong_imports(module, file.read_text())] == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("tuning.study.x", "def f():\n from tuning import report"),
        ("sim.puzzle.x", "import sim.forest.rules"),
        ("params.x", "import numba"),
    ],
)
def test_an_arrow_that_points_up_is_caught(module, source):
    assert list(wrong_imports(module, source))
