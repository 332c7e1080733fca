"""An episode's perception: real, or an oracle that the simulator feeds."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from robomem.config import Config
from robomem.evaluation.episode import Episode
from robomem.evaluation.oracle import Oracle, TrueOutline
from robomem.frame import Frame
from robomem.perception.gate import Attention


def agent_config(episode: Episode) -> Config:
    """The episode's settings, with an oracle's labels kept as they are."""
    config = episode.config
    trusting = config.labels.model_copy(update={"trust_detector": True})
    return config if config.perception == "real" else config.model_copy(update={"labels": trusting})


def perceiver_of(episode: Episode, outlines: Callable[[], Sequence[TrueOutline]]) -> Oracle | None:
    return Oracle(outlines) if episode.config.perception == "oracle" else None


class Showing:
    """Shows recorded frames. Its `perceiver`, if it is an oracle, has each frame's outlines."""

    def __init__(self, episode: Episode) -> None:
        self._outlines: Sequence[TrueOutline] = []
        self.perceiver = perceiver_of(episode, lambda: self._outlines)

    def of(
        self, entries: Iterable[tuple[Frame, Mapping[str, Any]]]
    ) -> Iterator[tuple[Frame, Attention]]:
        for frame, note in entries:
            self._outlines = note["true"]
            yield frame, note["attention"]
