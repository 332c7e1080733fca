import numpy as np
import pytest
from toys import seen

from robomem.policy.demonstrations import Demonstration
from robomem.policy.embodiment import Embodiment
from robomem.policy.hindsight import in_hindsight
from robomem.policy.recipe import load_recipe


def test_a_goal_is_a_pose_still_to_come_and_the_chunk_stops_there():
    # The point pushes the body along x, one unit a step, and the stated goal is far off.
    joints = np.array([[step - 1, 0, step, 0, 0] for step in range(12)], float)
    lesson = Demonstration("push", lambda: iter(()), joints[:, :2] + (1, 0))
    body = Embodiment(rate=10, joints=tuple(seen(0, *joints[0]).joints), actions=("x", "y"))
    recipe = load_recipe("pusht", {"frame.fine": None})
    steps, situations, chunks = in_hindsight(lesson, joints, recipe, body)
    to_goal, left = situations[:, -7], 11 - np.array(steps)
    assert set(steps) == set(range(12))
    assert ((to_goal >= np.minimum(left, 1)) & (to_goal <= left)).all()
    assert 0.1 < (to_goal < left).mean() <= 0.5
    assert chunks[:, -1, 0] == pytest.approx(np.maximum(to_goal, 1))
