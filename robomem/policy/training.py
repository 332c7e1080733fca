"""Training a head: on one CPU, a GPU, or the processes that `accelerate launch` starts."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from diffusers.training_utils import EMAModel

from robomem.errors import InputError
from robomem.models import ModelConfig
from robomem.models.loading import choose_device
from robomem.policy import checkpoint, resuming
from robomem.policy.curve import save_curve
from robomem.policy.demonstrations import Demonstrations
from robomem.policy.embodiment import Embodiment
from robomem.policy.examples import Examples, thinned
from robomem.policy.features import features_of
from robomem.policy.head import Head
from robomem.policy.objective import Objective
from robomem.policy.optimiser import learning_rate, make_optimisers
from robomem.policy.recipe import Recipe
from robomem.policy.starting import check_folder, first_head

_POINTS = 200  # on the loss curve
_TELL_S = 10.0


@dataclass(frozen=True)
class Trained:
    """`seconds` were spent on the steps, in this run and in those that it resumed."""

    policy: Path
    episodes: int
    examples: int
    parameters: int
    steps: int
    resumed_from: int
    processes: int
    seconds: float
    loss: float


def train(
    data: Demonstrations,
    recipe: Recipe,
    out: Path,
    *,
    fresh: bool = False,
    start_from: str | None = None,
    tell: Callable[[str], None] = lambda _: None,
) -> Trained | None:
    """Train into the folder `out`, or finish the run that is there. Only one process gets a result.

    Args:
        start_from: A checkpoint whose weights and normalisation are the starting point.
    """
    accelerator = _accelerator(recipe)
    tell = tell if accelerator.is_main_process else lambda _: None
    check_folder(out, fresh, start_from)
    if data.unused:
        tell(f"Not read: {', '.join(data.unused)}.")
    embodiment = data.embodiment.narrowed(recipe.data, recipe.senses)
    tell(f"{embodiment} Frame: {recipe.frame.kind}.")
    examples = _examples(data, recipe, embodiment, accelerator, tell)
    low, high = map(tuple, examples.joint_range.tolist())
    card = checkpoint.Card(
        embodiment=embodiment, joint_range=(low, high), recipe=recipe, sizes=examples.sizes
    )
    stamps = [data.stamp(index) for index in range(len(data))]
    name = resuming.run_of(recipe, stamps, start_from)
    run = _Run(accelerator, first_head(card, examples, start_from), examples, recipe)
    progress = resuming.Progress(name) if fresh else run.resume(out, name)
    accelerator.wait_for_everyone()
    resumed_from, config = progress.step, recipe.training
    tell(f"{len(examples)} steps of {len(data)} episodes. Training from step {progress.step}.")
    facts = {"episodes": len(data), "from": start_from}
    told, every = time.monotonic(), max(1, config.steps // _POINTS)
    while progress.step < config.steps:
        saving = (progress.step // config.save_every + 1) * config.save_every
        run.advance(progress, min(progress.step + every, saving, config.steps))
        if progress.step == saving < config.steps and accelerator.is_main_process:
            run.save(out, card, progress, facts)
        if time.monotonic() - told > _TELL_S:
            told, left = time.monotonic(), progress.seconds * (config.steps / progress.step - 1)
            _, denoising, pointing = progress.losses[-1]
            loss = f"loss {denoising:.4f}" + (f", pointing {pointing:.3f}" if pointing else "")
            tell(f"[{progress.step}/{config.steps}] {loss}, {left / 60:.1f} min left")
    run.disband()
    if not accelerator.is_main_process:
        return None
    run.save(out, card, progress, facts)
    return Trained(
        policy=out,
        episodes=len(data),
        examples=len(examples),
        parameters=sum(value.numel() for value in run.head.parameters()),
        steps=progress.step,
        resumed_from=resumed_from,
        processes=accelerator.num_processes,
        seconds=progress.seconds,
        loss=progress.losses[-1][1],
    )


class _Run:
    """The head, its optimisers and the moving average of its weights."""

    def __init__(self, accelerator: Any, head: Head, examples: Examples, recipe: Recipe) -> None:
        self._accelerator, self._examples, self._config = accelerator, examples, recipe.training
        self.head = head.to(accelerator.device).train()
        self._objective = accelerator.prepare(Objective(head, recipe))
        self._optimisers = make_optimisers(head, recipe.training)
        self._weights = list(head.parameters())
        self._average: Any = EMAModel(self._weights, decay=0.999, foreach=True)

    def resume(self, folder: Path, name: dict[str, str]) -> resuming.Progress:
        progress = resuming.load_state(folder, name, self._tensors(), self._optimisers)
        self._average.optimization_step = progress.step
        return progress

    def advance(self, progress: resuming.Progress, until: int) -> None:
        began = time.monotonic()
        parts = torch.stack([self._step(step) for step in range(progress.step, until)])
        losses = self._accelerator.reduce(parts.mean(dim=0), "mean")
        if not losses.isfinite().all():
            raise InputError(
                f"The loss is no longer finite, by step {until}.",
                "Lower training.learning_rate, or use --set training.precision=float32.",
            )
        progress.losses.append([until, *losses.tolist()])
        progress.step, progress.seconds = until, progress.seconds + time.monotonic() - began

    def disband(self) -> None:
        """Leave the other processes. The head can still be saved.

        The distributed wrapper must go before the process group. Were it the group's last owner,
        it would hold the GIL while it waits for Gloo's threads, which may be waiting for the GIL.
        """
        del self._objective
        self._accelerator.free_memory()
        self._accelerator.end_training()

    def save(
        self,
        out: Path,
        card: checkpoint.Card,
        progress: resuming.Progress,
        facts: Mapping[str, Any],
    ) -> None:
        resuming.save_state(out, progress, self._tensors(), self._optimisers)
        self._average.store(self._weights)
        self._average.copy_to(self._weights)
        trained = {**facts, "steps": progress.step, "seconds": round(progress.seconds)}
        checkpoint.save_checkpoint(out, card.model_copy(update={"trained": trained}), self.head)
        self._average.restore(self._weights)
        save_curve(out, progress.losses)

    def _tensors(self) -> list[torch.Tensor]:
        return [*self._weights, *self._average.shadow_params]

    def _step(self, step: int) -> torch.Tensor:
        accelerator, config = self._accelerator, self._config
        # Each step has its own seed, so a resumed run draws what an unbroken one would.
        torch.manual_seed(hash((config.seed, step, accelerator.process_index)) % 2**32)
        steps = torch.randint(len(self._examples), (config.batch,))
        loss, parts = self._objective(thinned(self._examples.batch(steps, accelerator.device)))
        accelerator.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0, foreach=True)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate(step, config)
            optimiser.step()
            optimiser.zero_grad()
        self._average.step(self._weights)
        return torch.as_tensor(parts)


def _accelerator(recipe: Recipe) -> Any:
    device, dtype = choose_device(ModelConfig(precision=recipe.training.precision))
    several = int(os.environ.get("WORLD_SIZE", "1")) > 1
    precision = "bf16" if dtype is torch.bfloat16 else "no"
    return Accelerator(mixed_precision=precision, cpu=several and device.type == "cpu")


def _examples(
    data: Demonstrations,
    recipe: Recipe,
    embodiment: Embodiment,
    accelerator: Any,
    tell: Callable[[str], None],
) -> Examples:
    """Every episode is checked before any is encoded. Processes share out the encoding."""
    episodes = [data.load(index, embodiment.cameras) for index in range(len(data))]
    for episode in episodes:
        episode.check(embodiment)
    reads = any(episode.instruction.strip() for episode in episodes)
    own = range(accelerator.process_index, len(episodes), accelerator.num_processes)
    features, told = {}, time.monotonic()
    for indices in (own, [index for index in range(len(episodes)) if index not in own]):
        for index in indices:
            stamp = data.stamp(index)
            features[index] = features_of(episodes[index], stamp, recipe, embodiment, reads)
            if time.monotonic() - told > _TELL_S:
                told = time.monotonic()
                tell(f"Encoding episode {index + 1} of {len(episodes)}.")
        accelerator.wait_for_everyone()
    return Examples([features[index] for index in range(len(episodes))], recipe, reads)
