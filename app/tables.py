"""Write CSV that spreadsheets open as it is meant."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
PREDICTION_COLUMNS = ("file", "label", "confidence", "uncertain", "error")


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """UTF-8 with a byte order mark. Text that would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in [columns, *rows])
    return text.getvalue().encode("utf-8-sig")


def predictions_csv(predictions: Iterable[dict[str, Any]]) -> bytes:
    rows = ([each.get(column) for column in PREDICTION_COLUMNS] for each in predictions)
    return to_csv(PREDICTION_COLUMNS, rows)


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
