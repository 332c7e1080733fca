"""Numbers and pictures from the columns of Parquet files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from robomem.errors import InputError
from robomem.extras import import_extra
from robomem.geometry import Array
from robomem.policy.formats.reading import COPY_AGAIN, reading

_PURPOSE = "A LeRobot data set"
_PICTURES_AT_ONCE = 16


@contextmanager
def opened(path: Path, columns: Sequence[str] = ()) -> Iterator[Any]:
    """A `ParquetFile` that has these columns."""
    parquet = import_extra("pyarrow.parquet", _PURPOSE)
    fix = f"{COPY_AGAIN} If you recorded it, call finalize() before the recorder exits."
    with reading(path, "Parquet", fix), parquet.ParquetFile(path) as file:
        if lacking := [name for name in columns if name not in file.schema_arrow.names]:
            raise InputError(
                f"{path} has no column '{lacking[0]}'.",
                f"Add it, or correct meta/info.json. It has: {', '.join(file.schema_arrow.names)}.",
            )
        yield file


def read_numbers(path: Path, sizes: dict[str, int]) -> dict[str, Array]:
    """Each named column as (rows, size) floats. A row may be a number, or lists of any depth."""
    with opened(path, list(sizes)) as file:
        table = file.read(list(sizes))
        return {name: _numbers(path, name, table[name], size) for name, size in sizes.items()}


def read_pictures(path: Path, name: str, rows: Array) -> Iterator[Array]:
    """RGB, decoded as they are asked for, from the rising `rows` of a column of image files."""
    for row, cell in _cells(path, name, rows):
        with reading(path, f"pictures, in row {row} of {name}"):
            if not cell or not cell["bytes"]:
                raise ValueError("no picture is stored there")
            picture = np.array(Image.open(io.BytesIO(cell["bytes"])).convert("RGB"))
        yield picture


def _cells(path: Path, name: str, rows: Array) -> Iterator[tuple[int, Any]]:
    with opened(path, [name]) as file:
        groups = range(file.num_row_groups)
        starts = np.cumsum([0, *(file.metadata.row_group(group).num_rows for group in groups)])
        first, last = np.searchsorted(starts, rows[[0, -1]], side="right") - 1
        start = starts[first]
        for batch in file.iter_batches(_PICTURES_AT_ONCE, groups[first : last + 1], [name]):
            for row in rows[(start <= rows) & (rows < start + len(batch))]:
                yield row, batch[name][row - start].as_py()
            start += len(batch)


def _numbers(path: Path, name: str, column: Any, size: int) -> Array:
    compute = import_extra("pyarrow.compute", _PURPOSE)

    def refusal(problem: str) -> InputError:
        return InputError(
            f"In {path}, {name} has {problem}.",
            f"Repair the file or meta/info.json, by which each row has {size} numbers there.",
        )

    values = column.combine_chunks()
    values = getattr(values, "storage", values)
    rows = np.arange(len(values))  # the row that each value is in
    while not values.null_count and hasattr(values.type, "value_field"):
        rows, values = rows.repeat(compute.list_value_length(values)), values.flatten()
    if values.null_count:
        raise refusal(f"a null in row {rows[values.is_null().index(True).as_py()]}")
    counts = np.bincount(rows, minlength=len(column))
    for row in np.flatnonzero(counts != size):
        raise refusal(f"{counts[row]} values in row {row}")
    numbers = values.to_numpy(zero_copy_only=False)
    if numbers.dtype.kind not in "biuf":
        raise refusal(f"values of the type {values.type}")
    return np.asarray(numbers, float).reshape(len(column), size)
