"""Small suites for testing the runner: real mapping of the stage's blocks, and plain dice."""

import math
import os
import time
from pathlib import Path

import numpy as np

import robomem
import stage
from robomem.evaluation.metrics import Mean, Share, Total
from robomem.evaluation.suite import OURS, Suite, Variant


def log(event):
    """Leaves a trace of real work that can be read across processes."""
    if path := os.environ.get("BLOCKS_LOG"):
        with Path(path).open("a") as file:
            print(event, file=file)


class Moody(stage.Palette):
    """Like a model in bfloat16, its answer for a picture depends on the batch."""

    def __init__(self):
        log("load")

    def embed_images(self, images):
        log("embed")
        return super().embed_images(images) * (1 - 1e-3 * len(images))


class RedFinder:
    def detect(self, image):
        log("detect")
        mask = (image == stage.COLORS["book"]).all(axis=-1)
        rows, columns = np.nonzero(mask)
        if not mask.any():
            return []
        box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        return [robomem.Detection(box, "book", np.float32(0.9), mask)]


MODELS = {
    "models.embedder": "evaluation.block_suites:Moody",
    "models.detector": "evaluation.block_suites:RedFinder",
}


class Blocks(Suite):
    robot = None
    episodes = 3
    metrics = (
        Share("recall"),
        Mean("error"),
        Mean("confidence"),
        Total("threads"),
        Mean("seconds", wall_time=True),
    )
    variants = (
        Variant(OURS, settings=MODELS, options={"yaws": [0, 180]}),
        Variant("one_side", settings=MODELS, options={"yaws": [0]}),
        Variant(
            "no_detector",
            settings=MODELS | {"models.detector": None},
            options={"yaws": [0, 180]},
            ablation=True,
        ),
    )

    def run(self, episode):
        from threadpoolctl import threadpool_info

        def look(record):
            log("render")
            shift = np.random.default_rng(episode.seed).uniform(-0.1, 0.1)
            blocks = (stage.DESK, stage.SIDEBOARD, stage.BOOK, stage.MUG.at(1.4, 0.3 + shift, 0.7))
            for i, yaw in enumerate(episode.variant.options["yaws"]):
                for frame in stage.glance(blocks, 3 * i, yaw):
                    record(frame)
            return {block.label: block.centre for block in blocks}

        start = episode.clock()
        history = episode.history("look", look, settings=episode.variant.options)
        memory = episode.open_memory()
        stage.show(memory, (frame for frame, _ in history))
        found = {thing.label: thing for thing in memory.objects() if thing.label in history.notes}
        episode.details["missed"] = sorted(history.notes.keys() - found.keys())
        return {
            "recall": (len(found), len(history.notes)),
            "error": math.dist(found["mug"].position, history.notes["mug"]),
            "confidence": found["mug"].confidence,
            "threads": max(pool["num_threads"] for pool in threadpool_info()),
            "seconds": episode.clock() - start,
        }


class Dice(Suite):
    """Instant. The environment can make an episode go wrong, which no digest can see."""

    robot = None
    episodes = 8
    metrics = (Share("sixes"), Mean("margin"), Total("seeds"))
    variants = (
        Variant(OURS),
        Variant("wide", settings={"labels.margin": 0.5}, options={"oracle": True}, ablation=True),
    )

    def perception(self, variant, config):
        return "oracle" if variant.options.get("oracle") else "real"

    def run(self, episode):
        log(f"{episode.seed} {episode.variant.name}")
        print("a suite that chatters")
        if os.environ.get("DICE_RAISE") == str(episode.seed):
            raise RuntimeError("off the table")
        if os.environ.get("DICE_DIE") == str(episode.seed):
            os._exit(9)
        if os.environ.get("DICE_HANG") == str(episode.seed):
            time.sleep(60)
        throws = np.random.default_rng(episode.seed).integers(1, 7, size=10 + episode.seed % 7)
        return {
            "sixes": ((throws == 6).sum(), len(throws)),
            "margin": episode.config.labels.margin + episode.config.labels.size_weight,
            "seeds": episode.seed,
        }


class Sloppy(Dice):
    def run(self, episode):
        good = {"sixes": (1, 2), "margin": 1, "seeds": 1}
        wrong = [{"sixes": 0.5}, {"sixes": (3, 2)}, {"margin": math.nan}, {"extra": 1}]
        return good | [*wrong, {"sixes": (0, 0), "margin": None}][episode.seed]


class Timed(Blocks):
    cached = False


class Glimpse(Suite):
    """The real simulator."""

    metrics = (Mean("depth"),)

    def run(self, episode):
        (frame, *_) = episode.connect().observe().frames.values()
        return {"depth": frame.depth.mean()}
