"""Taking a memory out, in the format that a file's suffix names."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from robomem.documents import as_json
from robomem.errors import InputError, SetupError
from robomem.memory.memory import Memory, When
from robomem.showing.contents import contents
from robomem.showing.graphml import write_graphml
from robomem.showing.map import draw_map
from robomem.showing.mesh import write_mesh
from robomem.showing.page import write_page


def _write_json(memory: Memory, path: Path, at: When) -> None:
    path.write_text(as_json(contents(memory, at), indent=2), encoding="utf-8")


_WRITERS: dict[str, Callable[[Memory, Path, When], None]] = {
    ".html": write_page,
    ".json": _write_json,
    ".graphml": write_graphml,
    ".ply": write_mesh,
    ".png": draw_map,
}


def export(memory: Memory, path: str | os.PathLike[str], at: When = None) -> Path:
    """Write a page (.html), .json, .graphml, a mesh (.ply) or the map (.png). See docs/viewing.md.

    A file that is there already is replaced, once the new one is whole.
    """
    path = check_target(memory, path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".robomem-") as folder:
            draft = Path(folder, f"draft{path.suffix.lower()}")
            with memory.store.transaction(write=False):
                _WRITERS[draft.suffix](memory, draft, at)
            draft.replace(path)
    except OSError as error:
        raise SetupError(
            f"{path} cannot be written: {error.strerror}.",
            "Name a file in a folder that you can write to, on a disk that has room.",
        ) from error
    return path


def check_target(memory: Memory, path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"The name '{path}' does not say which format to write.",
            f"End it in one of: {', '.join(_WRITERS)}.",
        )
    if path.is_dir() or (path.exists() and path.samefile(memory.path)):
        what = "a folder" if path.is_dir() else "the memory itself"
        raise InputError(f"{path} is {what}.", "Give the export another name.")
    return path
