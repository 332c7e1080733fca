"""Results as JSON, the same on the command line, in exports, over MCP and over ROS."""

import json
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any


def as_json(document: Any, indent: int | None = None) -> str:
    return json.dumps(document, default=_plain, indent=indent, allow_nan=False)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        # A field that is named after a keyword, such as `from_`, ends in an underscore.
        return {field.name.rstrip("_"): getattr(value, field.name) for field in fields(value)}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
