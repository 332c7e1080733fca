"""Our own demonstrations: a folder with an index, and a NumPy archive for each episode."""

import io
import json
import zipfile
from collections.abc import Iterator
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from robomem.errors import InputError
from robomem.frame import Frame, Intrinsics
from robomem.geometry import Array, vector
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.files import replacing
from robomem.policy.formats.common import stamp_of
from robomem.policy.target import Target
from robomem.robot import Observation

INDEX = "demonstrations.json"
FORMAT = 1
_DEPTH_UNITS_PER_M = 2000  # which reaches 32 m
_POSES = ("world_from_base", "base_from_gripper")
_DAMAGE = (OSError, ValueError, KeyError, TypeError, IndexError, zipfile.BadZipFile, cv2.error)


class Collected:
    unused = ()

    def __init__(self, folder: Path) -> None:
        try:
            index = json.loads((folder / INDEX).read_bytes())
            if index["format"] != FORMAT:
                raise ValueError(f"its format is {index['format']}, and {FORMAT} is known")
            self.embodiment = Embodiment(**index["embodiment"])
        except _DAMAGE as error:
            raise InputError(
                f"{folder / INDEX} cannot be read: {error}.", "Update robomem, or collect anew."
            ) from error
        self._files = sorted(folder.glob("[!.]*.npz"))

    def __len__(self) -> int:
        return len(self._files)

    def stamp(self, index: int) -> str:
        return stamp_of([self._files[index]])

    def load(self, index: int, cameras: tuple[str, ...]) -> Demonstration:
        path = self._files[index]

        def observations() -> Iterator[Observation]:
            try:
                with np.load(path) as archive:
                    yield from _observations(dict(archive), self.embodiment, cameras)
            except _DAMAGE as error:
                raise _damaged(path, error) from error

        try:
            with np.load(path) as archive:
                notes = json.loads(str(archive["notes"]))
                actions, aims = archive["actions"], archive.get("aims")
            box = notes["target"]
            target = box and Target(vector(box["position"]), vector(box["size"]))
            instruction, watched = notes["instruction"], notes["watched"]
        except (*_DAMAGE, EOFError) as error:
            raise _damaged(path, error) from error
        return Demonstration(str(path), observations, actions, instruction, watched, target, aims)


def begin(folder: Path, embodiment: Embodiment) -> None:
    """Make a folder for a robot's demonstrations, or make sure that it is theirs."""
    if (folder / INDEX).exists():
        if Collected(folder).embodiment != embodiment:
            raise InputError(f"{folder} holds another robot's demonstrations.", "Use a new folder.")
        return
    index = {"format": FORMAT, "embodiment": embodiment.model_dump(mode="json")}
    with replacing(folder / INDEX) as draft:
        draft.write_text(json.dumps(index, indent=2))


def save(folder: Path, name: str, archive: bytes) -> None:
    """Put an archive from `pack` into a folder from `begin`."""
    with replacing(path_of(folder, name)) as draft:
        draft.write_bytes(archive)


def path_of(folder: Path, name: str) -> Path:
    return folder / f"{name}.npz"


def pack(demonstration: Demonstration, embodiment: Embodiment) -> bytes:
    """Its archive. A frame that steps share is stored once."""
    demonstration.check(embodiment)
    seen, target = list(demonstration.observations()), demonstration.target
    notes = {
        "instruction": demonstration.instruction,
        "watched": demonstration.watched,
        "target": target and asdict(target),
    }
    arrays: dict[str, Any] = {
        "notes": json.dumps(notes),
        "actions": demonstration.actions.astype(np.float32),
        "times": [each.time for each in seen],
        "joints": [embodiment.joint_values(each) for each in seen],
        "holding": [bool(each.holding) for each in seen],
    }
    if demonstration.aims is not None:
        arrays["aims"] = demonstration.aims
    for name in (*_POSES, "body"):
        values = [getattr(each, name) for each in seen]
        if all(value is not None for value in values):
            arrays[name] = np.array(values, np.float32 if name == "body" else float)
    for number, camera in enumerate(embodiment.cameras):
        frames = [each.frames[camera] for each in seen]
        arrays |= {f"{number}_{key}": value for key, value in _packed(frames).items()}
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def _packed(frames: list[Frame]) -> dict[str, Any]:
    distinct = list({frame.time: frame for frame in frames}.values())
    places = {frame.time: place for place, frame in enumerate(distinct)}
    packed: dict[str, Any] = {
        "index": [places[frame.time] for frame in frames],
        "times": list(places),
        "intrinsics": [astuple(frame.intrinsics) for frame in distinct],
    }
    files = {"color": [cv2.imencode(".jpg", frame.color[..., ::-1])[1] for frame in distinct]}
    if all(frame.depth is not None and frame.world_from_camera is not None for frame in distinct):
        packed["poses"] = [frame.world_from_camera for frame in distinct]
        depths = (np.rint(np.asarray(frame.depth) * _DEPTH_UNITS_PER_M) for frame in distinct)
        files["depth"] = [
            cv2.imencode(".png", np.where(depth < 2**16, depth, 0).astype(np.uint16))[1]
            for depth in depths
        ]
    for kind, each in files.items():
        packed |= {kind: np.concatenate(each), f"{kind}_ends": np.cumsum([0, *map(len, each)])}
    return packed


def _observations(
    arrays: dict[str, Array], embodiment: Embodiment, cameras: tuple[str, ...]
) -> Iterator[Observation]:
    numbers = {camera: embodiment.cameras.index(camera) for camera in cameras}
    frames = {camera: _frames(arrays, number, camera) for camera, number in numbers.items()}
    for step, time in enumerate(arrays["times"].tolist()):
        base, gripper, body = (
            arrays[name][step] if name in arrays else None for name in (*_POSES, "body")
        )
        yield Observation(
            time,
            {name: frames[name][arrays[f"{n}_index"][step]] for name, n in numbers.items()},
            dict(zip(embodiment.joints, arrays["joints"][step].tolist(), strict=True)),
            base,
            gripper,
            body,
            bool(arrays["holding"][step]),
        )


def _frames(arrays: dict[str, Array], number: int, camera: str) -> list[Frame]:
    def picture(kind: str, place: int) -> Array:
        start, end = arrays[f"{number}_{kind}_ends"][place : place + 2]
        decoded = cv2.imdecode(arrays[f"{number}_{kind}"][start:end], cv2.IMREAD_UNCHANGED)
        if decoded is None:
            raise ValueError("a picture is damaged")
        return decoded

    poses = arrays.get(f"{number}_poses")
    return [
        Frame(
            time,
            np.ascontiguousarray(picture("color", place)[..., ::-1]),
            None if poses is None else picture("depth", place) / np.float32(_DEPTH_UNITS_PER_M),
            Intrinsics(*arrays[f"{number}_intrinsics"][place].tolist()),
            None if poses is None else poses[place],
            camera,
        )
        for place, time in enumerate(arrays[f"{number}_times"].tolist())
    ]


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is not a whole demonstration: {error!r}.", "Delete or replace it.")
