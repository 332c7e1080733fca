"""What a benchmark declares, and how one is found by name."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from robomem.config import Config
from robomem.errors import InputError, suggest
from robomem.evaluation.metrics import Metric
from robomem.settings import is_class_path, load_class

if TYPE_CHECKING:
    from robomem.evaluation.episode import Episode

OURS = "robomem"


@dataclass(frozen=True)
class Variant:
    """One way to play an episode: ours, a baseline or an ablation.

    Attributes:
        settings: Values by dotted key, as for `--set`, laid over the run's config.
        options: The suite's own switches, as JSON values.
        ablation: Whether the first quarter of the episodes is enough.
    """

    name: str
    about: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    ablation: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w-]{0,63}", self.name):  # it names a folder
            raise InputError(
                f"A variant cannot be called '{self.name}'.",
                "Use up to 64 letters, digits, '_' and '-'.",
            )


class Suite(ABC):
    """A benchmark. It is built anew, without arguments, for each episode."""

    metrics: Sequence[Metric]
    variants: Sequence[Variant] = (Variant(OURS),)
    """One is called "robomem". A seed's variants start in this order."""
    episodes: int = 10
    """How many seeds a run takes, unless `--episodes` says."""
    robot: str | None = "home"
    """The default of `--robot`; None for a suite that drives none."""
    cached: bool = True
    """False for a suite that measures speed: it then always runs as with `--no-cache`."""

    @abstractmethod
    def run(self, episode: "Episode") -> Mapping[str, Any]:
        """Play one seed as one variant, and give each metric's value, or None if it has none.

        But for wall time, the values must follow from `episode` alone: not from earlier episodes,
        nor from what the cache holds.
        """

    def perception(self, variant: Variant, config: Config) -> str:
        """Whether the agent's perception is "real", or an "oracle" fed by the simulator."""
        return config.perception


def load_suite(name: str) -> Suite:
    """The suite registered under `robomem.suites` by this name, or named as `module:Class`."""
    registered = entry_points(group="robomem.suites")
    if not is_class_path(name) and name not in registered.names:
        known = f"{suggest(name, registered.names)} Or name" if registered.names else "Name"
        raise InputError(f"There is no suite called '{name}'.", f"{known} one as module:Class.")
    kind = load_class(name if is_class_path(name) else registered[name].value)
    if not (isinstance(kind, type) and issubclass(kind, Suite)) or kind.__abstractmethods__:
        raise InputError(
            f"'{name}' is not a suite.",
            "Subclass robomem.evaluation.suite.Suite, and give it a `run` method.",
        )
    suite = kind()
    variants = [variant.name for variant in suite.variants]
    metrics = [metric.name for metric in getattr(suite, "metrics", ())]
    repeats = any(len(set(names)) < len(names) for names in (variants, metrics))
    if OURS not in variants or not metrics or repeats:
        raise InputError(
            f"The suite '{name}' declares the variants {variants} and the metrics {metrics}.",
            f"Give it a variant called '{OURS}' and at least one metric, and use each name once.",
        )
    return suite
