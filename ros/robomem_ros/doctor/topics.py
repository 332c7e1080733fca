"""What rosapi's list of topics adds to the news that one is silent."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from robomem.diagnosis import Check, failed


class Topics:
    """`listed` is false without rosapi."""

    def __init__(self, listing: Sequence[tuple[str, Sequence[str]]] | None) -> None:
        self.listed = listing is not None
        self._kinds = {name: kinds[0] for name, kinds in listing or ()}

    def kind_of(self, topic: str) -> str | None:
        return self._kinds.get(f"/{topic.removeprefix('/')}")

    def near(self, topic: str, *kinds: Any) -> str:
        """A sentence that names the likeliest topics of these types, or else nothing."""
        types = {kind.__msgtype__ for kind in kinds}
        names = [name for name, kind in self._kinds.items() if kind in types and name != topic]
        close = get_close_matches(topic, names, n=3, cutoff=0.3)
        return f"Did you mean {' or '.join(close)}? " if close else ""

    def silent(self, name: str, topic: str, kind: Any, fix: str) -> Check:
        """`fix` is for a topic that is named rightly."""
        wanted, near = kind.__msgtype__, self.near(topic, kind)
        if (actual := self.kind_of(topic)) not in (None, wanted):
            return failed(name, f"{topic} is a {actual}.", f"{near}Name a topic of {wanted}.")
        if self.listed and actual is None:
            return failed(name, f"There is no topic {topic}.", f"{near}{fix}")
        return failed(name, f"Nothing has come on {topic}.", f"{near}{fix}")
