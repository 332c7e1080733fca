"""Goals in hindsight: a demonstration shows the way to every pose that it passes through.

People stop short of a goal, so their own never shows how the last small error is put right.
"""

from dataclasses import replace

import numpy as np

from robomem.geometry import Array
from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.frames import make_frame
from robomem.policy.recipe import Recipe
from robomem.robot import Observation

_ROUNDS = 3  # each takes a step once with the episode's end for its goal, and once with an earlier
_MOVES_AHEAD = 8  # the mean, of the body's moving steps, to such an earlier goal


def in_hindsight(
    demonstration: Demonstration, joints: Array, recipe: Recipe, embodiment: Embodiment
) -> tuple[list[int], Array, Array]:
    """Indices among the learned steps, and a situation and a chunk for each."""
    poses, first = joints[:, list(recipe.frame.pose or ())], demonstration.watched
    seen = [Observation(0, {}, dict(zip(embodiment.joints, row, strict=True))) for row in joints]
    changes = np.abs(np.diff(poses, axis=0))
    moved = (changes > 0.1 * changes.sum(axis=0) / len(poses)).any(axis=1)
    ends = np.append(np.flatnonzero(moved) + 1, len(poses) - 1)
    rng, rows = np.random.default_rng(len(poses)), []
    for step in range(first, len(poses)):
        history = [seen[max(step - back, 0)] for back in range(recipe.senses.history)]
        ahead = np.searchsorted(ends, step, "right") + rng.geometric(1 / _MOVES_AHEAD, _ROUNDS) - 1
        for end in (*ends[ahead.clip(max=len(ends) - 1)], *[ends[-1]] * _ROUNDS):
            config = recipe.frame.model_copy(update={"goal": tuple(poses[end])})
            frame = make_frame(config, embodiment)
            cut = replace(demonstration, actions=demonstration.actions[: max(end, step + 1)])
            chunk = frame.encode(seen[step], cut.chunk(step, recipe.head.horizon))
            rows.append((step - first, frame.state(history), chunk))
    steps, situations, chunks = zip(*rows, strict=True)
    return list(steps), np.array(situations), np.array(chunks)
