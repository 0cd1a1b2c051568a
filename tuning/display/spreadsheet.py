"""A row for each input and side, as CSV."""

import csv
import io
from collections.abc import Sequence

from tuning.judge.runs import InputRow

COLUMNS = list(InputRow.model_fields)


def is_input_table(text: str) -> bool:
    return text.partition("\n")[0].strip() == ",".join(COLUMNS)


def _as_text(words: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{words}" if words.lstrip().startswith(("=", "+", "-", "@")) or words.startswith(("\t", "\r")) else words


def input_table(rows: Sequence[InputRow]) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for row in rows:
        score = "" if row.score is None else f"{row.score:z.15g}"
        seconds = "" if row.seconds is None else f"{row.seconds:.3f}"
        writer.writerow([_as_text(row.input), _as_text(row.side), score, seconds, row.runs, row.failures])
    return file.getvalue().encode(errors="replace")
