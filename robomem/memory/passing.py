"""Counting the frames of a video that are not needed."""

from collections.abc import Sequence

from robomem.memory import visits
from robomem.memory.forgetting_times import is_forgotten
from robomem.memory.store import Store


def pass_over(store: Store, visit: visits.Visit, times: Sequence[float]) -> None:
    """They are among the visit's frames, but no update: no cache goes stale, and no doubt ends."""
    store.begin_visit()
    with store.transaction():
        for time in times:
            if is_forgotten(store, time):
                visits.count_dropped(store, visit, "forgotten")
                continue
            visits.add_frame(store, visit, time)
            store.rows("UPDATE doubts SET frames = frames + 1 WHERE visit = ?", visit.id)
