"""Noising chunks to learn from, and denoising one to act on: a cosine schedule, and DDIM."""

from typing import Any

import torch
from diffusers import DDIMScheduler
from torch import Tensor

from robomem.policy.denoiser import NOISE_LEVELS, Context, Denoiser
from robomem.policy.recipe import RunningConfig


class Diffusion:
    def __init__(self) -> None:
        # Velocities and trailing steps let a few steps start from pure noise.
        self._scheduler: Any = DDIMScheduler(
            NOISE_LEVELS,
            beta_schedule="squaredcos_cap_v2",
            prediction_type="v_prediction",
            timestep_spacing="trailing",
            clip_sample=False,
        )

    def errors(self, denoiser: Denoiser, chunks: Tensor, context: Context, draws: int) -> Tensor:
        """The squared errors (B, draws, H, A) on several noisings of each chunk (B, H, A)."""
        shape = len(chunks), draws
        clean = chunks.repeat_interleave(draws, dim=0)
        noise = torch.randn_like(clean)
        levels = torch.randint(NOISE_LEVELS, (len(clean),), device=clean.device)
        noisy = self._scheduler.add_noise(clean, noise, levels).unflatten(0, shape)
        wanted = self._scheduler.get_velocity(clean, noise, levels).unflatten(0, shape)
        return torch.square(denoiser(noisy, levels.reshape(shape), context).float() - wanted)

    def sample(
        self, denoiser: Denoiser, noise: Tensor, context: Context, config: RunningConfig
    ) -> Tensor:
        """A chunk (H, A) from noise of that shape. A second context is the unguided one."""
        count, chunk = len(context.situation), noise * config.temperature
        self._scheduler.set_timesteps(config.denoising_steps)
        for level in self._scheduler.timesteps:
            levels = level.expand(count, 1).to(chunk.device)
            velocities = denoiser(chunk.expand(count, 1, -1, -1), levels, context)[:, 0]
            velocity = torch.lerp(velocities[-1], velocities[0], config.guidance)
            chunk = self._scheduler.step(velocity, level, chunk).prev_sample
        return chunk
