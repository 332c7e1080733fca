"""When to read the states of the things in a view."""

from collections.abc import Sequence

from robomem.memory.states import Reading
from robomem.memory.store import Store
from robomem.memory.tracks import Track
from robomem.models import Models
from robomem.perception.view import View
from robomem.perception.vocabulary import Vocabulary
from robomem.settings import Settings


class StateConfig(Settings):
    pass


class Watcher:
    def __init__(
        self, models: Models, vocabulary: Vocabulary, store: Store, config: StateConfig
    ) -> None:
        self._models, self._vocabulary, self._store, self._config = (
            models,
            vocabulary,
            store,
            config,
        )

    def read(self, view: View, tracks: Sequence[Track]) -> list[Reading]:
        return []
