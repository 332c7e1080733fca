"""Camera-to-world poses from the many ways that people write them down."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from robomem.errors import InputError
from robomem.geometry import Array, is_rigid, rigid
from robomem.logs.contents import Dropped
from robomem.logs.files import frame_numbers, numbers_in
from robomem.logs.folders.picture_file import COLOR_SUFFIXES
from robomem.logs.limits import FARTHEST, QUATERNION_TOLERANCE
from robomem.logs.problems import Unusable
from robomem.logs.tables import Row, number, read_rows, split_table

_POSE_WIDTHS = (7, 12, 16)
_LAST_ROW = [0.0, 0.0, 0.0, 1.0]
_FORMS = (
    "Write each camera-to-world pose as a row-major 4x4 or 3x4 matrix, or as x y z qx qy qz qw; "
    "a stamp or an index may come first."
)


@dataclass(frozen=True)
class Poses:
    """The poses in `source`, a file or a folder, with the stamp or index of each if it has any."""

    source: Path
    items: list[Array | Dropped]
    labels: list[float] | None


def read_poses(path: Path) -> Poses:
    """All the poses in one file."""
    headers, rows = split_table(read_rows(path))
    if not rows:
        raise Unusable("invalid_pose", f"{path} holds no poses.", _FORMS)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if width == 4:
        return _stacked(path, rows)
    columns, label = _columns(path, headers, width)
    items = [
        _pose(np.array(row.numbers)[columns] if len(row.cells) == width else None, path, row)
        for row in rows
    ]
    if label is None:
        return Poses(path, items, None)
    labels = [_label(row.cells[label]) if len(row.cells) == width else math.nan for row in rows]
    return Poses(path, items, labels)


def read_pose_files(paths: list[Path]) -> Poses:
    """One pose from each file, labelled by the number in its name."""
    return Poses(paths[0].parent, list(map(_only_pose, paths)), frame_numbers(paths))


def _only_pose(path: Path) -> Array | Dropped:
    try:
        items = read_poses(path).items
    except InputError as error:
        return Dropped("invalid_pose", f"{error.cause} {error.fix}")
    if len(items) > 1:
        return Dropped("invalid_pose", f"{path} holds {len(items)} poses. Keep one in each file.")
    return items[0]


def _stacked(path: Path, rows: list[Row]) -> Poses:
    """Matrices one below the other. In a Redwood .log, each has a line above with its index."""
    indexed = len(rows[0].cells) != 4
    square = len(rows) == 4 or any(row.numbers == _LAST_ROW for row in rows)
    height = (4 if square else 3) + indexed
    if len(rows) % height:
        raise Unusable(
            "invalid_pose",
            f"{path} has {len(rows)} lines of numbers, which do not make poses of {height} each.",
            "Restore the missing lines, or remove the pose that was cut short.",
        )
    blocks = [rows[start : start + height] for start in range(0, len(rows), height)]
    items = []
    for block in blocks:
        matrix = [row.numbers for row in block[indexed:]]
        whole = all(len(numbers) == 4 for numbers in matrix)
        items.append(_pose(np.ravel(matrix) if whole else None, path, block[0]))
    labels = [_label(block[0].cells[0]) for block in blocks] if indexed else None
    return Poses(path, items, labels)


def _columns(path: Path, headers: list[list[str]], width: int) -> tuple[list[int], int | None]:
    """The columns that hold the pose, and the one with the stamp or index if there is one."""
    for header in reversed(headers):
        names = header[-width:]  # a comment may have words before the names
        if len(names) == width and (columns := _named_columns(names)):
            spare = [index for index in range(width) if index not in columns]
            stamps = [index for index in spare if re.search("time|stamp|^t$", names[index])]
            return columns, stamps[0] if stamps else 0 if 0 in spare else None
    if width in _POSE_WIDTHS:
        return list(range(width)), None
    if width - 1 in _POSE_WIDTHS:
        return list(range(1, width)), 0
    raise Unusable(
        "invalid_pose", f"{path} has {width} values on a line, which is no form of pose.", _FORMS
    )


def _named_columns(names: list[str]) -> list[int] | None:
    """Where a header puts x y z qx qy qz qw. The quaternion's names are those that go with w."""
    prefix = next((name[:-1] for name in names if name.endswith("w") and name != "yaw"), None)
    column = {name: index for index, name in enumerate(names)}
    quaternion = [column.get(f"{prefix}{axis}", -1) for axis in "xyzw"]
    others = [(index, name) for index, name in enumerate(names) if index not in quaternion]
    position = [
        next((index for index, name in others if name.endswith(axis) and "d" not in name), -1)
        for axis in "xyz"  # the "d" keeps out "index" and "idx"
    ]
    return None if -1 in position + quaternion else position + quaternion


def _label(cell: str) -> float:
    """A stamp or an index, perhaps as the name of a picture. NaN if it is neither."""
    if (value := number(cell)) is not None:
        return value
    name = Path(cell)
    numbers = numbers_in(name.stem) if name.suffix.lower() in COLOR_SUFFIXES else []
    return numbers[-1] if numbers else math.nan


def _pose(values: Array | None, path: Path, row: Row) -> Array | Dropped:
    def invalid(cause: str, fix: str) -> Dropped:
        return Dropped("invalid_pose", f"{path}, line {row.line}: the pose {cause}. {fix}")

    if values is None:
        return invalid("has too few or too many values", _FORMS)
    if not (np.abs(values) < FARTHEST).all():
        return invalid(
            "has a NaN, an infinity or text in it, as when tracking is lost",
            "Correct it to use this frame.",
        )
    if len(values) == 7:
        if abs(np.linalg.norm(values[3:]) - 1) > QUATERNION_TOLERANCE:
            return invalid("has a quaternion whose length is not 1", _FORMS)
        return rigid(Rotation.from_quat(values[3:]).as_matrix(), values[:3])
    pose = np.concatenate([values, _LAST_ROW])[:16].reshape(4, 4)
    return pose if is_rigid(pose) else invalid("is not a rotation and a translation", _FORMS)
