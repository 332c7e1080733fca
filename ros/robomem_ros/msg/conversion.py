"""Messages to and from the JSON values of the rosbridge protocol.

rosbridge tells only its own log of a message that it cannot use, and hands NaN on to the robot.
So every field is checked here, before it leaves.
"""

import base64
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from robomem.errors import InputError
from robomem_ros.msg.catalogue import type_named
from robomem_ros.msg.message import NUMBERS, Field

_LARGEST = {kind: float(np.finfo(kind).max) for kind in ("float32", "float64")}
_RANGES = {
    kind: range(np.iinfo(code).min, np.iinfo(code).max + 1)
    for kind, code in NUMBERS.items()
    if kind not in _LARGEST
}


def to_dict(message: Any, kind: Any = None, *, nulls: bool = False) -> dict[str, Any]:
    """Every field of one of our messages or of rosbags', which must be a `kind` if that is given.

    A non-finite number is an InputError, or with `nulls` it is None, as a server sends it.
    """
    if kind is None and not hasattr(message, "__msgtype__"):
        raise InputError(f"{message!r:.80} is no message.", "Use a type of robomem_ros.msg.")
    kind = kind or type_named(message.__msgtype__)
    written: dict[str, Any] = _write(message, kind, kind.__name__, nulls)
    return written


def from_dict(kind: Any, values: Mapping[str, Any]) -> Any:
    """A `kind` of message, in which null is NaN.

    Missing fields get their defaults and unknown ones are left out, as distributions differ.
    """
    try:
        return _read(values, kind)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"What arrived is no {kind.__msgtype__}: {error}.",
            "Check that both sides use the same type.",
        ) from error


def _write(value: Any, kind: Any, path: str, nulls: bool) -> Any:
    if not isinstance(kind, str):
        if getattr(value, "__msgtype__", None) != kind.__msgtype__:
            raise _unfit(path, getattr(value, "__msgtype__", value), f"a {kind.__msgtype__}")
        return {
            name: _write_field(getattr(value, name), field, f"{path}.{name}", nulls)
            for name, field in kind.__fields__.items()
        }
    value = value.item() if isinstance(value, np.generic) else value
    if kind in _LARGEST:
        if isinstance(value, float | int) and abs(value) <= _LARGEST[kind]:
            return float(value)
        if nulls and isinstance(value, float):
            return None
        raise _unfit(path, value, f"a finite {kind}")
    if kind in _RANGES:
        if isinstance(value, int) and int(value) in _RANGES[kind]:
            return int(value)
    elif isinstance(value, bool if kind == "bool" else str):
        return value
    raise _unfit(path, value, f"a valid {kind}")


def _write_field(value: Any, field: Field, path: str, nulls: bool) -> Any:
    if not field.many:
        return _write(value, field.kind, path, nulls)
    if field.length is not None and np.shape(value) != (field.length,):
        raise _unfit(path, value, f"{field.length} values")
    if field.is_bytes:
        return base64.b64encode(field.held(value).tobytes()).decode()
    return [_write(item, field.kind, f"{path}[{at}]", nulls) for at, item in enumerate(value)]


def _unfit(path: str, value: Any, wanted: str) -> InputError:
    return InputError(f"{path} is {value!r:.80}, so nothing was sent.", f"It must be {wanted}.")


def _read(value: Any, kind: Any) -> Any:
    if not isinstance(kind, str):
        if isinstance(value, Mapping):
            fields = kind.__fields__
            return kind(**{n: _read_field(v, fields[n]) for n, v in value.items() if n in fields})
    elif kind in _LARGEST:
        if value is None or isinstance(value, float | int):
            return math.nan if value is None else float(value)
    elif isinstance(value, int if kind in _RANGES else bool if kind == "bool" else str):
        return value
    raise TypeError(f"{value!r:.40} is no {getattr(kind, '__name__', kind)}")


def _read_field(value: Any, field: Field) -> Any:
    if not field.many:
        return _read(value, field.kind)
    if field.is_bytes and isinstance(value, str):
        value = base64.b64decode(value)
    elif not isinstance(value, list):
        raise TypeError(f"{value!r:.40} is no list")
    elif not field.is_bytes:
        value = [_read(item, field.kind) for item in value]
    if field.length not in (None, len(value)):
        raise ValueError(f"an array of {field.length} has {len(value)} values")
    return value
