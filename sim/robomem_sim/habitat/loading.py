"""From the settings to a loaded scene, with an error for each way in which that fails."""

import re
from pathlib import Path
from typing import Any

from robomem.errors import InputError, RobotError, SetupError
from robomem.geometry import Array
from robomem_sim.habitat import axes
from robomem_sim.habitat.link import INSTALL, Failure, Link
from robomem_sim.habitat.settings import AddedObject, HabitatSettings

_OLDEST = (0, 3, 3)  # before it, the boxes of regions are of another type
_DOWNLOAD = "Habitat fetches some with 'python -m habitat_sim.utils.datasets_download --uids {}'."
_SCENES = _DOWNLOAD.format("habitat_test_scenes")
_OBJECTS = "Give an .object_config.json whose render_asset exists. " + _DOWNLOAD.format(
    "habitat_example_objects"
)


def start(link: Link, settings: HabitatSettings) -> bool:
    """Import habitat-sim. Says whether it has Bullet."""
    try:
        build = link.call("start", settings.load_timeout)
    except Failure as failure:
        cause = f"{link.python} cannot import habitat_sim: {failure.error}."
        raise SetupError(cause, INSTALL) from None
    except RobotError as error:
        if (link.process.returncode or 0) > 0:
            cause = f"{link.python} did not get as far as habitat_sim. {error.cause}"
            raise SetupError(cause, INSTALL) from None
        raise
    if tuple(map(int, re.findall(r"\d+", build["version"])[:3])) < _OLDEST:
        cause = f"{link.python} has habitat-sim {build['version']}, and 0.3.3 or later is needed."
        raise SetupError(cause, INSTALL)
    return bool(build["bullet"])


def open_scene(link: Link, settings: HabitatSettings) -> None:
    fix = "Set 'scene' to a file such as a .glb, or to the name of a scene in 'dataset'."
    if settings.scene is None:
        raise InputError("The Habitat robot has no scene.", f"{fix}\n{_SCENES}")
    scene, dataset = settings.scene, None
    if settings.dataset:
        dataset = _file(settings.dataset, "data set", "Give a .scene_dataset_config.json file.")
    if not dataset or Path(scene).expanduser().is_file():
        scene = _file(Path(scene), "scene", f"{fix}\n{_SCENES}")
    options = settings.model_dump(include={"gpu", "width", "height", "hfov"})
    try:
        link.call("open", settings.load_timeout, scene=scene, dataset=dataset, **options)
    except Failure as failure:
        raise InputError(f"Habitat cannot load '{scene}': {failure.error}", fix) from None
    except RobotError as error:
        if (link.process.returncode or 0) > 0:  # as it does when it gets no OpenGL context
            fix = "With no display it needs a headless build and EGL. Check the option 'gpu' too."
            raise RobotError(error.cause, fix) from None
        raise


def add(link: Link, added: AddedObject, timeout: float) -> dict[str, Any]:
    config = _file(added.config, "object config", _OBJECTS)
    if (body := link.call("add", timeout, config=config)) is None:
        raise InputError(f"Habitat cannot make an object from {config}.{link.tail()}", _OBJECTS)
    return dict(body)


def islands(link: Link, settings: HabitatSettings, furniture: list[int]) -> list[Array]:
    """The navmesh's triangles (N, 3, 3), for each part that is not joined to another."""
    fix = "Give a .navmesh file, or leave 'navmesh' out to have one computed."
    file = _file(settings.navmesh, "navmesh", fix) if settings.navmesh else None
    body = {"radius": settings.radius, "height": settings.camera_height}
    found = link.call(
        "navmesh",
        settings.load_timeout,
        file=file,
        furniture=furniture,
        climb=settings.max_climb,
        **body,
    )
    if not found and file:
        raise InputError(f"Habitat cannot read the navmesh {file}.", fix)
    if not found:
        raise InputError(
            f"'{settings.scene}' has no floor for a robot of radius {settings.radius:g} m.",
            "Lower 'radius' or 'camera_height'. If the scene lies on its side, give its 'dataset'.",
        )
    return [axes.ours(triangles) for triangles in found]


def _file(path: Path, kind: str, fix: str) -> str:
    path = path.expanduser().absolute()
    if not path.is_file():
        raise InputError(f"There is no {kind} file {path}.", fix)
    return str(path)
