"""A table of results, with plain-text and CSV serialization."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TextIO

CellValue = str | int | float


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[CellValue]]
    note: str = ""
    json_keys: Sequence[str] = ()
    """The JSON key of each column. Empty for tables that `--json` does not print."""

    def transpose_table(self) -> Table:
        """Return a table with rows and columns swapped. It has no `json_keys`."""
        header, *rows = zip(self.columns, *self.rows, strict=True)
        return Table([str(cell) for cell in header], rows, self.note)

    def to_records(self) -> list[dict[str, CellValue]]:
        return [dict(zip(self.json_keys, row, strict=True)) for row in self.rows]


def format_cell(cell: CellValue) -> str:
    if isinstance(cell, float):
        return f"{cell:,.2f}" if abs(cell) >= 1 or not cell else f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else cell


def format_table(table: Table) -> str:
    """Return `table` as text, with the first column left-aligned and the rest right-aligned."""
    lines = [list(table.columns), *(list(map(format_cell, row)) for row in table.rows)]
    label_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([label.ljust(label_width), *map(str.rjust, cells, widths, strict=True)])
        for label, *cells in lines
    )


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[CellValue]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_escape_formula, columns))
    writer.writerows(map(_escape_formula, row) for row in rows)


def _escape_formula(cell: CellValue) -> CellValue:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
