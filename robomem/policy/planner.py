"""One episode's senses and banks, and the chunks that the head makes of them."""

import numpy as np
import torch

from robomem.errors import RobotError
from robomem.geometry import Array
from robomem.policy.bank import Banks, ages
from robomem.policy.checkpoint import Card
from robomem.policy.diffusion import Diffusion
from robomem.policy.head import Head, Recall
from robomem.policy.senses import Senses
from robomem.policy.target import RECORD_FEATURES, Target
from robomem.robot import Observation


class ChunkPlanner:
    """Give `take` every observation. `chunk` then plans from the last one."""

    def __init__(self, card: Card, head: Head, seed: int) -> None:
        self._recipe, self._head, self._diffusion = card.recipe, head, Diffusion()
        self._senses = Senses(card.recipe, card.embodiment, card.sizes.text > 0)
        self._noise = torch.Generator().manual_seed(seed)
        self._banks: Banks | None = None

    def take(self, step: int, observation: Observation, instruction: str) -> None:
        self._now, self._instruction = observation, instruction
        if look := self._senses.take(step, observation, instruction):
            if self._banks:
                self._banks.advance(look)
            else:
                self._banks = Banks(self._recipe.bank, look)

    def recall(self) -> Recall:
        """The banks as they stand, in a batch of one."""
        assert self._banks
        parts = []
        for entries in self._banks.read():
            tokens = np.array([entry.tokens for entry in entries])
            parts += [tokens, ages(entries, len(entries) - 1)]
        parts[2][:1] = self._senses.told(self._banks.look.cognitive, self._instruction)
        return Recall(*map(self._tensor, parts))

    @torch.inference_mode()
    def chunk(self, target: Target | None) -> Array:
        """The actions (H, A) from this step on."""
        assert self._banks
        head, running = self._head, self._recipe.running
        fused, record, shape = head.fuse(self.recall()), np.full(RECORD_FEATURES, np.nan), None
        if head.sizes.cells:
            if target and head.sizes.record:
                focus, record = target.in_base(self._now)
            else:
                focus = fused.focus(self._tensor(self._banks.look.anchors))[0].cpu().numpy()
            shape = self._senses.shape(focus)
        situation = head.situation_scale(self._tensor(self._senses.situation(shape)))
        guided = torch.tensor([True, False][: 1 + (running.guidance != 1)], device=situation.device)
        situation, known, *tokens = (
            part.expand(len(guided), *part.shape[1:])
            for part in (situation, self._tensor(record), *fused)
        )
        context = head.context(type(fused)(*tokens), situation, known, guided)
        noise = torch.randn(head.action_scale.centre.shape, generator=self._noise)
        scaled = self._diffusion.sample(head.denoiser, noise.to(situation.device), context, running)
        encoded = head.action_scale.undo(scaled).cpu().numpy().astype(float)
        if not np.isfinite(encoded).all():
            raise RobotError(
                "The policy's actions are not finite.",
                "Check the observation's poses, or train the head again.",
            )
        return self._senses.frame.decode(self._now, encoded)

    def _tensor(self, values: Array) -> torch.Tensor:
        device = self._head.no_cognitive.device
        return torch.as_tensor(values, dtype=torch.float32, device=device)[None]
