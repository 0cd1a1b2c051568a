from pathlib import Path

import pytest

from params.errors import InputError
from params.marks.source import MarkedSource


def rewritten(data, values, name="bot.cpp"):
    Path(name).write_bytes(data)
    return MarkedSource(Path(name)).with_values(values, force=True)


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("float K2 = .5f; // tune: k 0..9", 2, "float K2 = 2.0f; // tune: k 0..9"),
        ("#define K -3 /* tune: */", 4, "#define K 4 /* tune: */"),
        ("const K: f64 = 1e3_f64; // tune:", 0.25, "const K: f64 = 0.25_f64; // tune:"),
        ("const K: usize = 1_000usize; // tune:", 7, "const K: usize = 7usize; // tune:"),
        ("K = True  # tune:", False, "K = False  # tune:"),
        ('auto k = "a // b"; // tune: choices=a,b', 'q"', 'auto k = "q\\""; // tune: choices=a,b'),
        ("int k{3}; // was 9 // tune: min=1 max=6", 5, "int k{5}; // was 9 // tune: min=1 max=6"),
        ("double k = 3; //tune:k", 2.5, "double k = 2.5; //tune:k"),
    ],
)
def test_only_the_literal_changes(before, value, after):
    assert rewritten(before.encode(), {"k": value}).decode() == after


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_every_other_byte_is_kept(encoding):
    text = '// café\r\nint k = {};  // tune: k\r\n// int k = 1; // tune: k\rputs("// tune: k 3");\n\n'
    assert rewritten(text.format(1).encode(encoding), {"k": 22}) == text.format(22).encode(encoding)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("int k = j; // tune:", "line 1: a marked line needs a number"),
        ("int k = 1; // tune: k", "does not fit"),
        ("int k = 1; // tune: k 1..", "cannot read"),
        ("int k = 1;", "no marked line"),
    ],
)
def test_a_doubtful_line_is_refused(line, message):
    with pytest.raises(InputError, match=message):
        rewritten(line.encode(), {"k": 0.5})


def test_a_number_that_nothing_names_is_named_after_its_line():
    code = b"if gap > min(best, {}):  # tune\n    wait({})  # tune\n"
    assert rewritten(code.replace(b"{}", b"6"), {"gap_min": 7, "wait": 7}, "b.py") == code.replace(b"{}", b"7")
