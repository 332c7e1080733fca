"""The folder of a suite's results: one file for each episode, named by all that made it."""

import json
import os
import re
import uuid
from pathlib import Path
from typing import Any

from robomem.errors import InputError, SetupError
from robomem.evaluation import provenance
from robomem.evaluation.jobs import Identity, Result, read_values
from robomem.evaluation.suite import Suite


class Results:
    def __init__(self, out: Path, name: str, suite: Suite) -> None:
        self.folder, self._suite = out.expanduser() / re.sub(r"[^\w-]", ".", name), suite
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Results cannot be kept in {out}: {error.strerror}.",
                "Give --out a folder that can be written.",
            ) from error

    def path(self, identity: Identity) -> Path:
        name = f"{identity.seed}-{provenance.digest(identity)[:12]}.json"
        return self.folder / identity.variant.name / name

    def others(self, identity: Identity) -> list[Path]:
        """This episode's results from other code, settings or libraries."""
        own = self.path(identity)
        return [path for path in own.parent.glob(f"{identity.seed}-*.json") if path != own]

    def load(self, identity: Identity) -> Result | None:
        """None if there is no file, or a damaged one."""
        try:
            document = json.loads(self.path(identity).read_bytes())
            if document.pop("checksum") != provenance.digest(document):
                return None
            result = Result.model_validate(document)
            if not result.failure:
                result.values = read_values(self._suite, result.values)
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None
        return result if result.identity == identity else None

    def save(self, result: Result) -> None:
        document = result.model_dump(mode="json")
        write_json(self.path(result.identity), document | {"checksum": provenance.digest(document)})


def write_json(path: Path, document: Any) -> None:
    """All or nothing, whenever the process is killed."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(exist_ok=True)
        with partial.open("w", encoding="utf-8") as file:
            json.dump(document, file, indent=1)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise SetupError(
            f"{path} cannot be written: {error.strerror}.",
            "Make room there and run the same command again: finished episodes are kept.",
        ) from error
