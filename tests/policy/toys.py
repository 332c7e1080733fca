"""Demonstrations that a tiny head learns in seconds."""

import numpy as np
import zarr

from robomem import Observation
from robomem.policy.formats import open_demonstrations
from robomem.policy.recipe import load_recipe
from robomem.policy.training import train

TINY = {
    "head.width": 32,
    "head.blocks": 1,
    "head.horizon": 4,
    "head.actions_per_token": 4,
    "running.execute": 2,
    "running.guidance": 1,
    "bank.entries": 0,
    "training.steps": 10,
    "training.batch": 64,
    "training.precision": "float32",
}


def write_store(path, ends, **arrays):
    root = zarr.open_group(str(path), mode="w")
    root.create_group("meta")["episode_ends"] = np.array(ends, np.int64)
    data = root.create_group("data")
    for name, values in arrays.items():
        data[name] = np.asarray(values)
    return path


def write_fork(path):
    """From the same state, half of the episodes go left and half right."""
    rng = np.random.default_rng(0)
    sides = np.repeat(np.arange(100) % 2 * 2 - 1.0, 4)
    action = np.column_stack([sides, -sides, np.full(400, 7.0)]) + rng.normal(0, 0.03, (400, 3))
    return write_store(path, range(4, 401, 4), state=rng.normal(size=(400, 1)), action=action)


def trained(data, out, settings=(), **options):
    recipe = load_recipe(None, TINY | dict(settings))
    return train(open_demonstrations(data, recipe.data), recipe, out, **options)


def flags(settings=()):
    return [
        part
        for key, value in (TINY | dict(settings)).items()
        for part in ("--set", f"{key}={value}")
    ]


def seen(step, *state):
    return Observation(step / 10, {}, {f"state_{i}": value for i, value in enumerate(state)})
