"""LeRobot's DiffusionPolicy at its default settings, with random weights, on the CPU."""

import sys
import time
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import torch

# PyPI's torchvision is built for CUDA. Beside a CPU build of torch its compiled operators do not
# load, and this module then stops the import. The policy's ResNet uses none of them.
sys.modules["torchvision._meta_registrations"] = ModuleType("torchvision._meta_registrations")


class Adapter:
    def __init__(
        self,
        state: int,
        action: int,
        cameras: int = 0,
        picture: Sequence[int] | None = None,
        threads: int = 1,
        ddim: bool = False,
    ) -> None:
        """`picture` is the width and height. `ddim` is 10 DDIM steps, in place of 100 of DDPM."""
        from lerobot.configs.types import FeatureType, PolicyFeature
        from lerobot.policies.diffusion.configuration_diffusion import DiffusionConfig
        from lerobot.policies.diffusion.modeling_diffusion import DiffusionPolicy

        torch.set_num_threads(threads)
        torch.manual_seed(0)
        inputs = {"observation.state": PolicyFeature(FeatureType.STATE, (state,))}
        if cameras:
            assert picture, "cameras need a picture size"
            camera = PolicyFeature(FeatureType.VISUAL, (3, picture[1], picture[0]))
            inputs |= {f"observation.images.{index}": camera for index in range(cameras)}
        else:  # it insists on a picture or on this, which may be empty
            inputs["observation.environment_state"] = PolicyFeature(FeatureType.ENV, (0,))
        config = DiffusionConfig(
            input_features=inputs,
            output_features={"action": PolicyFeature(FeatureType.ACTION, (action,))},
            device="cpu",
            **({"noise_scheduler_type": "DDIM", "num_inference_steps": 10} if ddim else {}),
        )
        self._policy = DiffusionPolicy(config).eval()
        self._observation = {key: torch.rand(1, *each.shape) for key, each in inputs.items()}
        self._encoding = 0.0
        if cameras:
            self._policy.diffusion.rgb_encoder.register_forward_pre_hook(self._encoder_starts)
            self._policy.diffusion.rgb_encoder.register_forward_hook(self._encoder_ends)

    def chunk(self) -> dict[str, float]:
        """The wall seconds of one chunk. Normalisation is outside the policy, so left out."""
        self._policy.reset()  # with no action queued, the next call computes a chunk
        self._encoding, began = 0.0, time.perf_counter()
        with torch.inference_mode():
            self._policy.select_action(self._observation)
        whole = time.perf_counter() - began
        return {"whole": whole, "without_encoder": whole - self._encoding}

    def size(self) -> dict[str, int]:
        return {
            "parameters": sum(value.numel() for value in self._policy.parameters()),
            "denoising_steps": self._policy.diffusion.num_inference_steps,
        }

    def _encoder_starts(self, *_: Any) -> None:
        self._encoding -= time.perf_counter()

    def _encoder_ends(self, *_: Any) -> None:
        self._encoding += time.perf_counter()
