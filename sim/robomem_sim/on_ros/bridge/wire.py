"""The rosbridge protocol's JSON."""

import base64
import json
from typing import Any, TypeVar

from robomem.errors import InputError
from robomem_sim.on_ros.graph import Message

_Value = TypeVar("_Value")


def encode(operation: Message) -> str:
    return json.dumps(operation, default=lambda data: base64.b64encode(data).decode())


def decode(text: str | bytes) -> Message:
    try:
        operation = json.loads(text)
    except (ValueError, RecursionError):
        operation = None
    if not isinstance(operation, dict):
        raise InputError("The message is no JSON object.", "Send rosbridge operations as JSON.")
    return operation


def field(operation: Message, key: str, kind: type[_Value], default: Any = None) -> _Value:
    value = default if operation.get(key) is None else operation[key]
    if not isinstance(value, kind):
        raise InputError(
            f"The field '{key}' is missing, or is no {kind.__name__}.",
            "Give it as the rosbridge protocol says.",
        )
    return value


def name(operation: Message, key: str) -> str:
    """Of a topic, service or action, with its leading slash."""
    return "/" + field(operation, key, str).strip("/")


def arguments(operation: Message) -> Message:
    return {} if operation.get("args") == [] else field(operation, "args", dict, {})


def full_type(kind: str, folder: str) -> str:
    """`std_msgs/String` is short for `std_msgs/msg/String`."""
    return kind.replace("/", f"/{folder}/") if kind.count("/") == 1 else kind


def same_id(operation: Message) -> Message:
    """What ties a reply to its request."""
    return {"id": operation["id"]} if "id" in operation else {}
