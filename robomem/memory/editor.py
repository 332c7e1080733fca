"""`memory.edit`: corrections, forgetting, privacy and another embedder."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from robomem import times
from robomem.errors import InputError
from robomem.memory import (
    chains,
    edits,
    forgetting,
    forgetting_times,
    merging,
    pictures,
    reembedding,
)
from robomem.memory.conclusions import Conclusions
from robomem.memory.forgetting import Removed
from robomem.memory.objects import Object
from robomem.memory.reembedding import Embedded
from robomem.memory.rooms import Room
from robomem.memory.rooms.update import rename_room
from robomem.memory.visits import latest_time
from robomem.models import ModelConfig, Models

if TYPE_CHECKING:
    from robomem.memory.memory import Memory, When

_LISTED = "SELECT DISTINCT object FROM tracks WHERE shown"


class Editor:
    """Each edit is one transaction. An object may be given by any id that it has ever had."""

    def __init__(self, memory: "Memory", make_models: Callable[[ModelConfig], Models]) -> None:
        self._memory, self._store, self._make_models = memory, memory.store, make_models

    def relabel(self, object_id: str, label: str | None) -> Object:
        """Say what kind of thing an object is. None goes back to what perception says."""
        return self._give(object_id, "label", label)

    def name(self, object_id: str, name: str | None) -> Object:
        """Give an object a name, such as "Dad's mug". None takes it back."""
        return self._give(object_id, "name", name)

    def merge(self, a: str, b: str) -> Object:
        """Make two objects one: two pieces in one place, or one thing that was in two places."""
        with self._update() as conclusions:
            a, b = self._object(a).id, self._object(b).id
            if a != b:
                merging.merge(self._store, conclusions, self._memory.config, a, b)
            return self._object(a)

    def rename_room(self, room: str, name: str) -> Room:
        """Give the room with this id or name another name."""
        with self._update() as conclusions:
            conclusions.update_rooms()  # in mid-visit, they have yet to be found
            return rename_room(self._store, room, self._text(name, "name"))

    def forget(self, object_id: str) -> Removed:
        """Remove an object for good, and keep it out while it stands where it stood."""
        config = self._memory.config
        return self._remove(
            lambda c: forgetting.forget(self._store, c, config, self._object(object_id).id)
        )

    def forget_between(self, since: "When" = None, until: "When" = None) -> Removed:
        """Remove all that was seen in a time, both ends included. One end may be left open."""
        if since is None and until is None:
            raise InputError("No time to forget was given.", "Give since, until or both.")
        zone = self._memory.timezone
        first = 0 if since is None else times.parse_time(since, zone)
        if until is None:  # an open end is not to shut out the future
            last = max(first, latest_time(self._store) or 0)
        elif (last := times.parse_time(until, zone)) < first:
            raise InputError(f"{since} is later than {until}.", "Give the earlier time as `since`.")
        # Times are printed to the microsecond, and a printed time must find what happened at it.
        return self._remove(
            lambda c: forgetting_times.forget_between(self._store, c, first - 1e-6, last + 1e-6)
        )

    def privacy(self, **settings: Any) -> Removed:
        """Set `pictures` ("full", "crops" or "none") or `keep_days` (None is for ever).

        What they no longer allow is deleted at once.
        """
        try:
            changes = pictures.Privacy(**settings).model_dump(exclude_unset=True)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(
                f"privacy.{problem['loc'][0]} cannot be {problem['input']!r}: {problem['msg']}.",
                "Set pictures to full, crops or none, and keep_days to a number above 0.",
            ) from error
        with self._store.writing():
            with self._store.transaction():
                self._store.next_ingest()
                kept, crops = pictures.set_privacy(self._store, changes)
            # Or else this memory's next visit would put its config's settings back.
            given = self._memory.config.privacy.model_dump(exclude_unset=True)
            self._configure(privacy=pictures.Privacy(**given | changes))
            self._store.scrub()
        return Removed(pictures=kept, crops=crops)

    def embed(self, model: str, *, by_label: bool = False) -> Embedded:
        """Embed the kept crops with another model, and vote on the labels again.

        Args:
            model: A hub name, a folder or `module:Class`.
            by_label: Keep an object that has no crop by embedding its label, rather than refuse.
        """
        memory, store = self._memory, self._store
        config = memory.config.models.model_copy(update={"embedder": self._text(model, "model")})
        with store.writing():
            with store.transaction(write=False):
                before, models = self._labels(), self._make_models(config)
                views = reembedding.embed(
                    store, memory.conclusions(), memory.config, models, by_label
                )
            with self._update() as conclusions:
                removed = reembedding.replace(store, conclusions, models.embedder_name, views)
                store.mark_for_scrubbing()
            self._configure(models=config)
            after = self._labels()
            store.scrub()
        changed = {
            thing: (before.get(thing), after.get(thing))
            for thing in sorted(before | after)
            if before.get(thing) != after.get(thing)
        }
        return Embedded(models.embedder_name, views.crops, removed, views.by_label, changed)

    def _give(self, object_id: str, kind: edits.Kind, text: str | None) -> Object:
        text = None if text is None else self._text(text, kind)
        with self._update():
            object_id = self._object(object_id).id
            edits.record(self._store, object_id, kind, text)
            return self._object(object_id)

    def _remove(self, remove: Callable[[Conclusions], Counter[str]]) -> Removed:
        store = self._store
        with store.writing():
            with self._update() as conclusions:
                before = {row[0] for row in store.rows(_LISTED)}
                counts = remove(conclusions)
                after = {row[0] for row in store.rows(_LISTED)}
                gone = sorted(t for t in before if chains.object_of(store, t) not in after)
                store.mark_for_scrubbing()
            store.scrub()
        return Removed(tuple(gone), *(counts[field.name] for field in fields(Removed)[1:]))

    @contextmanager
    def _update(self) -> Iterator[Conclusions]:
        with self._store.transaction():
            conclusions = self._memory.conclusions()
            self._store.next_ingest()
            yield conclusions
            conclusions.forget_cache()
            conclusions.update_rooms()

    def _configure(self, **sections: Any) -> None:
        self._memory.config = self._memory.config.model_copy(update=sections)

    def _labels(self) -> dict[str, str]:
        return {thing.id: thing.label for thing in self._memory.objects()}

    def _object(self, given: str) -> Object:
        if thing := self._memory.get(given.strip().lower()):
            return thing
        if chains.object_of(self._store, given):
            raise InputError(
                f"The object {given} has been forgotten, or is no longer taken for one.",
                "List those that there are with: robomem objects",
            )
        things, text = self._memory.objects(), given.strip().casefold()
        close = get_close_matches(text, [thing.id for thing in things], n=1, cutoff=0.75)
        meant = [
            f"{thing.id} ({thing.name or thing.label})"
            for thing in things
            if text in (thing.label.casefold(), (thing.name or thing.label).casefold())
            or thing.id in close
            or (len(text) > 3 and thing.id.startswith(text))
        ]
        raise InputError(
            f"No object in {self._memory.path} has the id '{given}'.",
            (f"Did you mean {' or '.join(meant[:5])}? " if meant else "")
            + "Ids are in the last column of robomem objects and robomem find.",
        )

    @staticmethod
    def _text(text: str, what: str) -> str:
        if not text.strip():
            raise InputError(f"The {what} is empty.", "Give one with at least a letter in it.")
        if not " ".join(text.split()).isprintable():
            raise InputError(f"The {what} {text!a} cannot be printed.", "Give it as plain text.")
        return text.strip() if what == "model" else " ".join(text.split())
