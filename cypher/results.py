"""The answer to a user's query, as JSON of bounded size."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_json

from topolens.errors import LimitError

MAX_ROWS = 10_000
MAX_BYTES = 16_000_000


class Table(BaseModel):
    """A node or relationship is an object of its properties and its `_label`."""

    columns: list[str]
    rows: list[list[Any]]
    truncated: bool = Field(description=f"Cut at {MAX_ROWS:,} rows or {MAX_BYTES:,} bytes")


def make_table(
    columns: Sequence[str], rows: Iterable[Iterable[Any]], simplify: Callable[[Any], Any]
) -> Table:
    """Take rows up to the limits. `simplify` turns an engine's graph values into dicts."""

    def plain(value: Any) -> Any:
        match value := simplify(value):
            case dict():
                return {str(key): plain(each) for key, each in value.items()}
            case list() | tuple():
                return [plain(each) for each in value]
            case bytes() | bytearray():
                return f"<{len(value)} bytes>"
            case Decimal():
                return int(value) if value == value.to_integral() else float(value)
            case float():
                return value if math.isfinite(value) else None
            case None | int() | str():
                return value
        return str(value)

    kept: list[list[Any]] = []
    size = 0
    for row in rows:
        values = [plain(value) for value in row]
        size += len(to_json(values))
        if size > MAX_BYTES or len(kept) == MAX_ROWS:
            return Table(columns=list(columns), rows=kept, truncated=True)
        kept.append(values)
    return Table(columns=list(columns), rows=kept, truncated=False)


def too_slow(seconds: float) -> LimitError:
    return LimitError(f"The query was stopped after {seconds:g} seconds. Narrow it or add a LIMIT.")


def too_large() -> LimitError:
    return LimitError("The query was stopped because it needs too much memory. Narrow it.")
