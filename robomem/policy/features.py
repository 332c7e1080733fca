"""A demonstration as the head senses it. This is the slow part of training, so it is cached."""

import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from robomem.errors import RobotError, SetupError
from robomem.geometry import Array
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.files import replacing
from robomem.policy.hindsight import in_hindsight
from robomem.policy.recipe import Recipe
from robomem.policy.senses import Clock, Look, Senses
from robomem.policy.target import RECORD_FEATURES
from robomem.resources import cache_folder

_POINTING_M = (0.01, 0.01, 0.006)  # the pointer's error, which the denoiser learns to put up with
_GRIPPING_M = 0.005  # a change of the commanded opening by this much is a grasp or a release
_SENSING = (
    *("senses", "encoders", "cloud", "cells", "shape", "target", "embodiment"),
    *("frames", "gripper", "hindsight", "demonstrations", "features"),
)
_LOOK = ("step", "patches", "cells", "cognitive", "anchors")


def features_of(
    demonstration: Demonstration, stamp: str, recipe: Recipe, embodiment: Embodiment, reads: bool
) -> dict[str, Array]:
    """Arrays with a row for each look, under the names in `Look`, and with one for each step
    that is learned: `look` (its index), `situation`, `chunk`, `aim`, `record` and `told`.
    `joints` has their least and greatest values.
    """
    if not embodiment.cameras:
        return _sense(demonstration, recipe, embodiment, reads)
    code = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SENSING]
    key = stamp, recipe.senses, recipe.frame, recipe.head.horizon, embodiment, reads, code
    path = cache_folder() / "features" / f"{hashlib.sha256(repr(key).encode()).hexdigest()}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as archive:
        return dict(archive)
    features = _sense(demonstration, recipe, embodiment, reads)
    with suppress(SetupError), replacing(path) as draft:  # a full cache only costs time
        np.savez(draft, allow_pickle=False, **features)
    return features


def looks_in(features: dict[str, Array]) -> list[Look]:
    return [Look(*parts) for parts in zip(*(features[name] for name in _LOOK), strict=True)]


def _sense(
    demonstration: Demonstration, recipe: Recipe, embodiment: Embodiment, reads: bool
) -> dict[str, Array]:
    senses, clock = Senses(recipe, embodiment, reads), Clock(embodiment.rate)
    count, target = len(demonstration.actions), demonstration.target
    aims = _aims(demonstration) if embodiment.depth else np.full((count, 3), np.nan)
    rng = np.random.default_rng(count)
    looks: list[Look] = []
    rows, joints, shape = [], [], None
    for index, seen in enumerate(demonstration.observations()):
        try:
            embodiment.check(seen)
        except RobotError as error:
            problem = f"cannot be used at step {index}: {error.cause.rstrip('.')}"
            raise demonstration.refusal(problem) from error
        joints.append(embodiment.joint_values(seen))
        acting = demonstration.watched <= index < count
        instruction = demonstration.instruction if acting else ""
        if look := senses.take(clock.tick(seen.time), seen, instruction):
            looks.append(look)
        if not acting:
            continue
        record = np.full(RECORD_FEATURES, np.nan)
        if embodiment.depth:
            focus = aims[index] + rng.normal(0, _POINTING_M)
            if target:
                focus, record = target.in_base(seen)
            if look or shape is None or np.abs(focus - shape.focus).max() > 0.06:
                shape = senses.shape(focus)
        chunk = senses.frame.encode(seen, demonstration.chunk(index, recipe.head.horizon))
        told = senses.told(looks[-1].cognitive, instruction)[0]
        rows.append((len(looks) - 1, senses.situation(shape), chunk, aims[index], record, told))
    demonstration.check_numbers("a joint", np.array(joints))
    if len(joints) != count:
        raise demonstration.refusal(f"has {len(joints)} observations for {count} actions")
    names = "look", "situation", "chunk", "aim", "record", "told"
    columns = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    if recipe.frame.goal:
        steps, situations, chunks = in_hindsight(
            demonstration, np.array(joints), recipe, embodiment
        )
        columns = {name: column[steps] for name, column in columns.items()}
        columns |= {"situation": situations, "chunk": chunks}
    return {
        **{name: np.array([getattr(look, name) for look in looks]) for name in _LOOK},
        **{name: column.astype(np.float32) for name, column in columns.items()},
        "joints": np.array([np.min(joints, axis=0), np.max(joints, axis=0)]),
    }


def _aims(demonstration: Demonstration) -> Array:
    if demonstration.aims is not None:
        return demonstration.aims
    actions = demonstration.actions
    actions = actions[:, 0] if actions.ndim == 3 else actions
    gripping = np.flatnonzero(np.abs(np.diff(actions[:, -1])) > _GRIPPING_M) + 1
    stops = np.append(gripping, len(actions) - 1)
    return np.asarray(actions[stops[np.searchsorted(stops, np.arange(len(actions)))], :3])
