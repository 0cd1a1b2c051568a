"""Imports run one way: between the packages, between the folders of each, and between modules."""

import ast
import graphlib

import pytest

from tests.conftest import ROOT

# From the top, as docs/contributing.md draws them. Those in one set may not import each other.
LAYERS = [
    *({f"tuning.{name}"} for name in ("cli", "api", "scaffold", "display", "study", "records")),
    *({f"tuning.{name}"} for name in ("judge", "search", "playing", "store")),
    *({f"sim.{name}"} for name in ("registry", "custom", "games")),
    {"sim.puzzle", "sim.forest"},
    *({f"sim.{name}"} for name in ("contest", "referees", "build", "config")),
    {"sim.process", "sim.machine"},
    {"sim.cache", "sim.contract"},
    {"params.imports"},
    {"params.weights"},
    {"params.marks", "params.puzzle", "params.forest"},
    *({f"params.{name}"} for name in ("files", "formats", "schema", "constraints", "errors")),
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
FORBIDDEN = {
    "params": ("numba", "optuna"),
    "sim": ("optuna", "sqlalchemy"),
    "tuning": ("sim.puzzle", "sim.forest", "params.puzzle", "params.forest"),
}
SOURCES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file.read_text()
    for package in FORBIDDEN
    for file in (ROOT / package).rglob("*.py")
    if not file.stem.startswith("__")
}


def layer_of(module):
    return next((name for name in DEPTH if f"{module}.".startswith(f"{name}.")), None)


def imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def wrong_imports(module, source):
    own = layer_of(module)
    for name in imported(source):
        other = layer_of(name)
        points_up = other and other != own and DEPTH[other] <= DEPTH[own]
        if points_up or name.startswith(FORBIDDEN[module.split(".")[0]]):
            yield f"{module} imports {name}"


def refuse_cycles(sources):
    def modules_in(name):
        return {name, name.rpartition(".")[0]} & sources.keys()

    graph = {module: set().union(*map(modules_in, imported(source))) for module, source in sources.items()}
    graphlib.TopologicalSorter(graph).prepare()


def test_every_module_is_in_a_layer_and_imports_only_those_below():
    assert [module for module in SOURCES if not layer_of(module)] == []
    assert [each for module, source in SOURCES.items() for each in wrong_imports(module, source)] == []


def test_no_modules_import_each_other():
    refuse_cycles(SOURCES)
    with pytest.raises(graphlib.CycleError):
        refuse_cycles({"sim.a": "from sim.b import x", "sim.b": "def f():\n from sim import a"})


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("tuning.study.x", "def f():\n from tuning import display"),
        ("sim.puzzle.x", "import sim.forest.rules"),
        ("sim.build.x", "from sim.referees.base import Setup"),
        ("params.schema", "import numba"),
    ],
)
def test_an_arrow_that_points_up_is_caught(module, source):
    assert list(wrong_imports(module, source))
