"""PushT in gym-pusht, from state: a point pushes a T-shaped block onto its goal."""

import os
from collections.abc import Mapping
from typing import Any

from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Mean, Share
from robomem.evaluation.suite import Suite
from robomem.extras import import_extra
from robomem.robot import Observation

STEPS = 300  # as gym-pusht registers it
RATE = 10


class PushT(Suite):
    metrics = (
        Mean("reward", "the best reward: the goal's share that is covered, over 0.95, at most 1"),
        Share("success", "episodes in which over 95% of the goal was covered"),
    )
    episodes, robot = 200, None

    def run(self, episode: Episode) -> Mapping[str, Any]:
        policy, environment = episode.policy("pusht"), _environment()
        state, _ = environment.reset(seed=episode.seed)
        best, solved = 0.0, False
        for step in range(STEPS):
            joints = {f"state_{index}": value for index, value in enumerate(state.tolist())}
            action = policy.act(Observation(step / RATE, {}, joints))
            state, reward, solved, *_ = environment.step(action.clip(0, 512))
            best = max(best, float(reward))
            if solved:
                break
        environment.close()
        return {"reward": best, "success": (int(solved), 1)}

    def perception(self, *_: Any) -> str:
        """The state is the simulator's own, as the task defines it."""
        return "oracle"


def _environment() -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    return import_extra("gym_pusht.envs", "This suite").PushTEnv(obs_type="state")
