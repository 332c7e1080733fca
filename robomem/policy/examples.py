"""All the steps of some demonstrations, each with its banks, ready to be drawn in batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from robomem.geometry import Array
from robomem.policy import cells
from robomem.policy.bank import Banks, Entry, ages
from robomem.policy.features import looks_in
from robomem.policy.head import Head, Recall, Sizes
from robomem.policy.recipe import Recipe

_CELLS, _NEAREST = 20, 4
_CLIPPED = 0.2  # the share of an input's values that a normalisation may cut off


class Batch(NamedTuple):
    recall: Recall
    situation: Tensor
    record: Tensor
    chunk: Tensor
    aim: Tensor
    anchors: Tensor


class Examples:
    """A step's banks are those that a robot would have had then, so steps can be drawn freely."""

    def __init__(self, episodes: Sequence[dict[str, Array]], recipe: Recipe, reads: bool) -> None:
        self._shelves = _Shelf(recipe.bank.entries), _Shelf(recipe.bank.entries)
        for episode in episodes:
            first, *later = looks_in(episode)
            banks = Banks(recipe.bank, first)
            for look in (None, *later):
                if look:
                    banks.advance(look)
                for shelf, entries in zip(self._shelves, banks.read(), strict=True):
                    shelf.add(entries)
        for shelf in self._shelves:
            shelf.close()
        starts = np.cumsum([0, *(len(episode["step"]) for episode in episodes)])
        looks = [each["look"] + start for each, start in zip(episodes, starts, strict=False)]
        self._look = torch.from_numpy(np.concatenate(looks).round().astype(np.int64))
        self._rows = {
            name: torch.from_numpy(np.concatenate([episode[name] for episode in episodes]))
            for name in ("situation", "record", "chunk", "aim", "told", "anchors")
        }
        # The pointer knows only what the last look showed, so it is asked for the aim of that time.
        firsts = torch.searchsorted(self._look, self._look)
        self._rows["aim"] = self._rows["aim"][firsts]
        if not recipe.head.scene:
            self._rows["record"].fill_(torch.nan)
        self._patches = np.concatenate([episode["patches"][::4] for episode in episodes])
        ranges = np.array([episode["joints"] for episode in episodes])
        self.joint_range: Array = np.array([ranges[:, 0].min(axis=0), ranges[:, 1].max(axis=0)])
        self.sizes = Sizes(
            patches=self._patches.shape[1],
            cells=self._rows["anchors"].shape[1],
            cognitive=self._rows["told"].shape[1],
            text=recipe.senses.features * reads,
            situation=self._rows["situation"].shape[1],
            action=self._rows["chunk"].shape[2],
            record=not self._rows["record"].isnan().all().item(),
        )

    def __len__(self) -> int:
        return len(self._look)

    def fit_scales(self, head: Head) -> None:
        rows = self._rows
        head.situation_scale.fit_deviation(rows["situation"])
        head.cognitive_scale.fit_deviation(rows["told"])
        head.action_scale.fit_percentiles(rows["chunk"])
        if self.sizes.patches:
            head.patch_scale.fit_deviation(torch.from_numpy(self._patches).flatten(0, 1))
        if self.sizes.record:
            head.record_scale.fit_deviation(rows["record"][~rows["record"][:, 0].isnan()])

    def fits_scales(self, head: Head) -> bool:
        """Whether a normalisation that was fitted to other demonstrations holds for these."""
        pairs = (head.situation_scale, "situation"), (head.action_scale, "chunk")
        return all(scale.clipped(self._rows[name]) < _CLIPPED for scale, name in pairs)

    def batch(self, steps: Tensor, device: torch.device | str = "cpu") -> Batch:
        rows, looks = self._rows, self._look[steps]
        recall = Recall(*(part.to(device) for shelf in self._shelves for part in shelf.take(looks)))
        recall.cognitive[:, 0] = rows["told"][steps].to(device)
        own = (rows[name][steps].to(device) for name in ("situation", "record", "chunk", "aim"))
        situation, record, chunk, aim = own
        return Batch(recall, situation, record, chunk, aim, rows["anchors"][looks].to(device))


def thinned(batch: Batch) -> Batch:
    """With only some of the cells: those nearest the aim, and others, the eventful ones likeliest.

    Each cell is scored on its own, so the pointer learns as much in a third of the time.
    """
    count, perceptual = batch.anchors.shape[1], batch.recall.perceptual
    if count <= _CELLS:
        return batch
    pictured = perceptual.shape[2] - count * cells.FEATURES
    entries = torch.unflatten(perceptual[..., pictured:], -1, (count, -1))
    distances = (batch.anchors - batch.aim[:, None])[..., :2].norm(dim=-1)
    relief = entries[..., 0]
    odds = 0.1 + relief.amax(dim=1).clamp(max=1) + (relief - relief[:, :1]).abs().amax(dim=1)
    priority = odds / torch.empty_like(odds).exponential_()
    priority.scatter_(1, distances.topk(_NEAREST, largest=False).indices, torch.inf)
    kept = priority.topk(_CELLS).indices
    entries = torch.take_along_dim(entries, kept[:, None, :, None], dim=2).flatten(2)
    recall = batch.recall._replace(perceptual=torch.cat([perceptual[..., :pictured], entries], 2))
    anchors = torch.take_along_dim(batch.anchors, kept[..., None], dim=1)
    return batch._replace(recall=recall, anchors=anchors)


class _Shelf:
    """One bank at every look. An entry is stored once, however many looks it lasts for."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._places: dict[Entry, int] = {}
        self._added: list[tuple[list[int], Array]] = []

    def add(self, entries: list[Entry]) -> None:
        places = [self._places.setdefault(entry, len(self._places)) for entry in entries]
        places += places[:1] * (self._capacity + 1 - len(places))
        self._added.append((places, ages(entries, self._capacity)))

    def close(self) -> None:
        self._tokens = torch.from_numpy(np.array([entry.tokens for entry in self._places]))
        self._index, self._ages = (
            torch.tensor(np.array(a)) for a in zip(*self._added, strict=True)
        )
        self._places, self._added = {}, []

    def take(self, looks: Tensor) -> tuple[Tensor, Tensor]:
        index = self._index[looks]
        tokens = self._tokens.index_select(0, index.flatten())
        return tokens.reshape(*index.shape, self._tokens.shape[1]), self._ages[looks]
