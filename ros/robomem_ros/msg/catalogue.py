"""Classes made, when first asked for, from rosbags' definitions and our own."""

import re
import threading
from functools import cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from robomem.errors import InputError
from robomem_ros.msg.definitions import DEFAULTS, DEFINITIONS, PREFERRED
from robomem_ros.msg.message import Field, Message

_PARTS = {"msg": ("",), "srv": ("Request", "Response"), "action": ("Goal", "Result", "Feedback")}
_PADDING = "structure_needs_at_least_one_member"  # DDS needs it; rosbridge refuses it
_types: dict[str, Any] = {}
_lock = threading.RLock()


def type_named(name: str) -> Any:
    """The class for "pkg/msg/Name", "pkg/srv/Name" or "pkg/action/Name"; "pkg/Name" is a msg."""
    name = name.replace("/", "/msg/") if name.count("/") == 1 else name
    with _lock:
        if name not in _types:
            if name in DEFINITIONS:
                return define(name, DEFINITIONS[name].replace(";", "\n"))
            if name not in _standard():
                raise InputError(
                    f"The ROS 2 type '{name}' is unknown.",
                    "Give its definition to robomem_ros.msg.define first.",
                )
            _types[name] = _message(name, *_standard()[name])
        return _types[name]


def define(name: str, text: str) -> Any:
    """Add a type from the text of its .msg, .srv or .action file, and return its class."""
    fix = "Give a name such as my_msgs/srv/Name, and the text of that type's file."
    if not (found := re.fullmatch(r"(\w+)/(msg|srv|action)/(\w+)", name)):
        raise InputError(f"'{name}' is no full name of a ROS 2 type.", fix)
    package, kind, short = found.groups()
    sections = re.split(r"(?m)^[ \t]*---[ \t\r]*$", text)
    if len(sections) != len(_PARTS[kind]):
        raise InputError(f"'{name}' has {len(sections)} parts, not {len(_PARTS[kind])}.", fix)
    with _lock:
        parts: dict[str, Any] = {}
        for part, section in zip(_PARTS[kind], sections, strict=True):
            try:
                (parsed,) = get_types_from_msg(
                    f"{section}\nuint8 {_PADDING}\n", f"{package}/msg/{short}"
                ).values()
            except (TypesysError, ValueError) as error:
                raise InputError(f"The definition of '{name}' is malformed.", fix) from error
            parts[part] = _message(f"{name}_{part}" if part else name, *parsed)
        _types[name] = parts.get("") or type(short, (), {"__msgtype__": name, **parts})
        _types.update({part.__msgtype__: part for part in parts.values()})
        return _types[name]


def full_name(short: str) -> str | None:
    names = (*PREFERRED, *DEFINITIONS, *_standard()) if short[:1].isupper() else ()
    return next((name for name in names if name.endswith(f"/{short}")), None)


@cache
def _standard() -> dict[str, Any]:
    return dict(get_typestore(Stores.ROS2_JAZZY).fielddefs)


def _message(name: str, constants: Any, declared: Any) -> type[Message]:
    fields = {
        key: _field(node, DEFAULTS.get((name, key))) for key, node in declared if key != _PADDING
    }
    members = {"__slots__": tuple(fields), "__msgtype__": name, "__fields__": fields}
    values = {key: value for key, _, value in constants}
    return type(name.rpartition("/")[2], (Message,), members | values)


def _field(node: tuple[Nodetype, Any], default: Any = None) -> Field:
    shape, detail = node
    if shape == Nodetype.BASE:
        return Field(detail[0], default=default)
    if shape == Nodetype.NAME:
        return Field(type_named(detail))
    item, length = detail
    return Field(_field(item).kind, True, length if shape == Nodetype.ARRAY else None)
