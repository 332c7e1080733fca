"""Quality of service, under rclpy's names."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from robomem.errors import InputError


class HistoryPolicy(Enum):
    KEEP_LAST = "keep_last"


class ReliabilityPolicy(Enum):
    RELIABLE = "reliable"
    BEST_EFFORT = "best_effort"


class DurabilityPolicy(Enum):
    VOLATILE = "volatile"
    TRANSIENT_LOCAL = "transient_local"


@dataclass(frozen=True, kw_only=True)
class QoSProfile:
    depth: int
    history: HistoryPolicy = HistoryPolicy.KEEP_LAST
    reliability: ReliabilityPolicy = ReliabilityPolicy.RELIABLE
    durability: DurabilityPolicy = DurabilityPolicy.VOLATILE

    def __post_init__(self) -> None:
        if self.depth < 1:
            raise InputError(
                f"A queue of {self.depth} holds nothing.", "Give a depth of 1 or more."
            )

    @property
    def latched(self) -> bool:
        return self.durability is DurabilityPolicy.TRANSIENT_LOCAL

    @property
    def lossy(self) -> bool:
        return self.reliability is ReliabilityPolicy.BEST_EFFORT

    def request(self) -> dict[str, Any]:
        """For servers that take a profile. Given none, they match the topic's publishers."""
        if not (self.latched or self.lossy):
            return {}
        policies = ("history", "reliability", "durability")
        return {"qos": {"depth": self.depth} | {p: getattr(self, p).value for p in policies}}


qos_profile_sensor_data = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)


def profile(qos: QoSProfile | int) -> QoSProfile:
    return qos if isinstance(qos, QoSProfile) else QoSProfile(depth=qos)
