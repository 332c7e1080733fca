"""Intrinsics and depth scale from calibration files: matrices, lists, JSON and YAML."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from robomem.config_text import parse_yaml
from robomem.errors import InputError
from robomem.frame import Intrinsics
from robomem.logs.files import children, named, subfolder
from robomem.logs.lenses import Camera, Distortion, distortion
from robomem.logs.limits import MAX_CALIBRATION, check_bytes
from robomem.logs.problems import Unusable
from robomem.logs.tables import number, read_rows, read_text, split_table

_SUFFIX = r"\.(txt|csv|tsv|json|ya?ml|npy)"
_NAMES = (
    r".*intrinsic.*",
    r"(cam(era)?[-_])?k([-_](rgb|colou?r|depth))?",
    r"cam(era)?([-_]?(params|parameters|info|matrix))?",
    r"calib(ration)?",
)
_PINHOLE_KEYS = (("fx", "fl_x"), ("fy", "fl_y"), ("cx", "ppx"), ("cy", "ppy"))
_MATRIX_KEYS = ("intrinsic_matrix", "camera_matrix", "k", "cam_k", "intrinsics", "intrinsic")
_SIZE_KEYS = (("width", "w", "image_width"), ("height", "h", "image_height"))
_DISTORTION_KEYS = ("distortion_coefficients", "dist_coeffs", "distortion", "d")
_SCALE_KEYS = ("depth_scale", "png_depth_scale", "depth_factor")


def camera_files(folder: Path) -> list[Path]:
    """The files that may describe the camera, the likeliest first."""
    paths = children(folder)
    inside = children(subfolder(paths, r"intrinsics?", r"calib(ration)?"))
    found = named(paths + inside, *(name + _SUFFIX for name in _NAMES))
    return found + [p for p in named(paths, r"camera[-_](?!pose|traj).*\.json") if p not in found]


def read_camera(path: Path) -> Camera:
    """The camera that a file describes."""
    try:
        camera = _search(_document(path))
    except (OSError, ValueError, TypeError, OverflowError, RecursionError, yaml.YAMLError) as error:
        detail = error.cause if isinstance(error, InputError) else str(error).partition("\n")[0]
        raise _unreadable(path, f" ({detail.rstrip('.')})") from error
    if camera is None:
        raise _unreadable(path, "")
    return camera


def _unreadable(path: Path, detail: str) -> InputError:
    return Unusable(
        "no_intrinsics",
        f"{path} cannot be read as a calibration{detail}.",
        "Write a 3x3 matrix or fx fy cx cy in it, or give --intrinsics fx,fy,cx,cy.",
    )


def _document(path: Path) -> Any:
    """The file as named values where it has names, else as a list of numbers."""
    check_bytes("it", path.stat().st_size, MAX_CALIBRATION)
    if path.suffix.lower() == ".json":
        return json.loads(re.sub(r"(?m)^\s*(//|#).*", "", read_text(path)))
    if path.suffix.lower() in (".yaml", ".yml"):  # OpenCV's has a header and tags of its own
        return parse_yaml(re.sub(r"%YAML.*|!!opencv-\w+|(?m:^---\s*\Z)", "", read_text(path)))
    rows = read_rows(path)
    pairs = {
        name.lower(): value
        for row in rows
        if not row.comment
        for name, value in zip(row.cells, row.numbers[1:], strict=False)
        if np.isfinite(value)
    }
    if "fx" in pairs:
        return pairs
    headers, data = split_table(rows)
    numbers = [value for row in data for cell in row.cells if (value := number(cell)) is not None]
    for names in headers:
        if "fx" in names and len(names) == len(numbers):
            return dict(zip(names, numbers, strict=True))
    return numbers


def _search(document: Any) -> Camera | None:
    """The first camera in a document, looking at sections for depth last."""
    if not isinstance(document, dict):
        intrinsics = _from_numbers(document)
        return Camera(intrinsics) if intrinsics else None
    fields = {str(key).lower(): value for key, value in document.items()}
    pinhole = [_first(fields, keys) for keys in _PINHOLE_KEYS]
    sections = [key for key, value in fields.items() if isinstance(value, dict)]
    places = [
        pinhole if None not in pinhole else None,
        *(fields.get(key) for key in (*_MATRIX_KEYS, "data")),
        *(fields[key] for key in sorted(sections, key=lambda key: "depth" in key)),
    ]
    camera = next(filter(None, map(_search, places)), None)
    if camera is None:
        return None
    width, height = (_first(fields, keys) for keys in _SIZE_KEYS)
    # Next to fx, as in Replica's cam_params.json, a bare "scale" is the depth's.
    scale = _first(fields, (*_SCALE_KEYS, "scale") if "fx" in fields else _SCALE_KEYS)
    return Camera(
        camera.intrinsics,
        camera.size or ((int(width), int(height)) if width and height else None),
        camera.depth_scale or (None if scale is None else _units_per_metre(float(scale))),
        camera.lens or _lens(fields),
    )


def _lens(fields: dict[str, Any]) -> Distortion | None:
    values = _first(fields, _DISTORTION_KEYS)
    values = values.get("data") if isinstance(values, dict) else values
    if not isinstance(values, list):
        return None
    return distortion(str(fields.get("distortion_model", "")), np.ravel(values).tolist())


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if key in fields), None)


def _units_per_metre(scale: float) -> float:
    if not 0 < scale < np.inf:
        raise ValueError(f"its depth scale is {scale:g}")
    return scale if scale >= 1 else 1 / scale  # RealSense tools state metres per unit


def _from_numbers(values: Any) -> Intrinsics | None:
    if not isinstance(values, list):
        return None
    numbers = np.array(values, dtype=float).ravel()
    if len(numbers) == 4:
        return Intrinsics(*numbers.tolist())
    shape = {9: (3, 3), 12: (3, 4), 16: (4, 4)}.get(len(numbers))
    if shape is None:
        return None
    stored = numbers.reshape(shape)[:3, :3]
    for matrix in (stored, stored.T):  # Open3D stores it column by column
        if np.allclose([matrix[1, 0], *matrix[2]], (0, 0, 0, 1)):
            return Intrinsics(*matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist())
    return None
