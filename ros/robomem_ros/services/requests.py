"""What other nodes send: plain text, or a JSON object with that text and an id."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import Field, StrictInt, StrictStr, ValidationError

from robomem.errors import InputError, suggest
from robomem.settings import Settings

_LONGEST = 2000  # characters
_FORM = 'Send plain text, or JSON such as {"id": 1, "text": "Where is the mug?"}.'
_Request = TypeVar("_Request", bound="Request")


class Request(Settings):
    text: str = Field(pattern=r"\S")


class Question(Request):
    now: StrictStr | float | None = None


class Search(Request):
    at: StrictStr | float | None = None
    limit: StrictInt = Field(50, ge=1)


def unpack(data: str) -> tuple[str | int | None, dict[str, Any]]:
    """The id, and the rest unchecked, so that a complaint about the rest can carry the id."""
    if len(data) > _LONGEST:
        raise InputError(f"The request has {len(data)} characters.", f"Keep it to {_LONGEST}.")
    if not data.lstrip().startswith(("{", "[")):
        return None, {"text": data}
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request begins like JSON, but is none: {error}.", _FORM) from error
    if not isinstance(fields, dict):
        raise InputError("The request is a list.", _FORM)
    if not isinstance(fields.get("id"), str | int | None):
        raise InputError("The request's id is neither text nor a whole number.", _FORM)
    return fields.pop("id", None), fields


def read(kind: type[_Request], fields: Mapping[str, Any]) -> _Request:
    if unknown := sorted(fields.keys() - kind.model_fields):
        fix = suggest(unknown[0], ["id", *kind.model_fields])
        raise InputError(f"This request takes no '{unknown[0]}'.", fix)
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        key = str(next(iter(error.errors()[0]["loc"]), "text"))
        how = f"cannot be {fields[key]!r}" if key in fields else "is missing"
        raise InputError(f"The request's {key} {how}.", _FORM) from error
