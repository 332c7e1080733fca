"""Rows of numbers from text files as people save them, and from NumPy files."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robomem.logs.problems import Unusable

_COMMENT = re.compile(r"#+(?!N/A|[A-Z/0]+[!?])|//|%+")  # a spreadsheet's #N/A or #REF! is a cell
_SEPARATORS = re.compile(r"""[\s,;:=|()\[\]"']+""")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_UNIT = re.compile(r"\s*[\[(][a-zA-Z]{1,7}[\])]")


@dataclass(frozen=True)
class Row:
    """The cells on one line. A `comment` may still name the columns."""

    line: int
    cells: list[str]
    comment: bool = False

    @property
    def numbers(self) -> list[float]:
        """Each cell's value; NaN where it is no number."""
        return [math.nan if (value := number(cell)) is None else value for cell in self.cells]

    @property
    def is_numeric(self) -> bool:
        """Whether this is data rather than a title or a header."""
        count = sum(number(cell) is not None for cell in self.cells)
        return not self.comment and 2 * count > len(self.cells)


def number(cell: str) -> float | None:
    """The value of a cell, if it is a number."""
    try:
        return float(cell)
    except ValueError:
        return None


def read_text(path: Path) -> str:
    """A UTF-8 file's text, without its byte-order mark."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise Unusable(
            "unreadable",
            f"{path} cannot be read: {error.strerror}.",
            "Check that it is a file you may read.",
        ) from error
    if "\0" in text:
        raise Unusable(
            "unreadable", f"{path} is not UTF-8 text.", "Save it again as plain UTF-8 text."
        )
    return text


def read_rows(path: Path) -> list[Row]:
    """Every line that has a cell. An array's rows run along its first axis."""
    if path.suffix.lower() == ".npy":
        return _array_rows(path)
    rows = []
    for index, line in enumerate(read_text(path).splitlines(), 1):
        data, *remark = _COMMENT.split(line, maxsplit=2)
        if cells := _cells(data):
            rows.append(Row(index, cells))
        elif remark and (cells := _cells(remark[0])):
            rows.append(Row(index, cells, comment=True))
    return rows


def split_table(rows: list[Row]) -> tuple[list[list[str]], list[Row]]:
    """The lines above the data, in lower case, and the data. A spoilt line within the data keeps
    its place, so that the rows after it keep theirs."""
    numeric = [index for index, row in enumerate(rows) if row.is_numeric]
    if not numeric:
        return [], []
    headers = [[cell.lower() for cell in row.cells] for row in rows[: numeric[0]]]
    return headers, [row for row in rows[numeric[0] : numeric[-1] + 1] if not row.comment]


def _cells(text: str) -> list[str]:
    text = _UNIT.sub("", text).replace("\N{MINUS SIGN}", "-")
    parts = re.split(r"[\s;]+", text.strip())
    with_comma = [part for part in parts if "," in part]
    if with_comma and len(parts) > 1 and all(map(_DECIMAL_COMMA.fullmatch, with_comma)):
        text = text.replace(",", ".")
    return [cell for cell in _SEPARATORS.split(text) if cell]


def _array_rows(path: Path) -> list[Row]:
    try:
        array = np.atleast_2d(np.load(path, allow_pickle=False)).astype(float)
        table = array.reshape(len(array), -1).tolist()
    except (OSError, ValueError, TypeError, EOFError) as error:
        raise Unusable(
            "unreadable",
            f"{path} is not an array of numbers.",
            "Save a plain float array with numpy.save.",
        ) from error
    return [Row(index, list(map(repr, row))) for index, row in enumerate(table, 1)]
