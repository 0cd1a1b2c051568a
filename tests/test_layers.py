import re

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("params", "sim|tuning|numba|optuna"),
        ("sim", "tuning|optuna|sqlalchemy"),
        ("tuning", r"(sim|params)\.(puzzle|forest)"),
    ],
)
def test_imports_run_one_way_and_tuning_imports_no_game(package, forbidden):
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})\b", re.MULTILINE)
    files = list((ROOT / package).rglob("*.py"))
    assert files
    assert [file.name for file in files if pattern.search(file.read_text())] == []
