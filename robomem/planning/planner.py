"""From a question to an answer: read it, look if that is worth the way, and recall."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from robomem import times
from robomem.memory.memory import Memory, When
from robomem.memory.visits import latest_time
from robomem.models import VLM
from robomem.planning import slots
from robomem.planning.config import QuestionConfig
from robomem.planning.dialogue import Chat, converse
from robomem.planning.language import Context, Query
from robomem.planning.language.query import PRONOUNS
from robomem.planning.language.spans import Span
from robomem.planning.recall import pictures
from robomem.planning.recall.answer import Answer, unknown
from robomem.planning.recall.scene import Scene
from robomem.planning.recall.tenses import is_ahead, recall
from robomem.planning.recall.timeline import Timeline
from robomem.planning.sites import RoomPriors
from robomem.planning.value import Option, Rule

_NOT_UNDERSTOOD = (
    "I understand questions about where things are, what they are like and what changed"
)
_PRESENT = "where", "room", "count", "exists", "which", "state"
_UP_TO_NOW = "happened", "stayed", "duration"
_SETTLED = {"happened": True, "stayed": False}  # answers that no look can undo
_PRIOR_RANGE = 2.0  # nats by which the VLM may favour or disfavour a room


@dataclass
class Trip:
    """What a robot did to answer. The fields are those of an Answer."""

    stopped_because: str = "recalled"
    steps: list[str] = field(default_factory=list)
    decisions: list[list[Option]] = field(default_factory=list)
    distance: float = 0.0


class Planner:
    """`vlm` loads one, which `sees` if it may be shown pictures. Without `look` it only recalls."""

    def __init__(
        self,
        memory: Memory,
        config: QuestionConfig,
        rule: Rule,
        vlm: Callable[[], VLM],
        sees: bool,
        look: Callable[[Query, RoomPriors], Trip] | None,
    ) -> None:
        self._memory, self._config, self._load_vlm, self._look = memory, config, vlm, look
        self._rule, self._sees = rule, sees

    def ask(
        self, question: str, clock: Callable[[], When], last: Context
    ) -> tuple[Answer, Context]:
        """The answer, and what it leaves to the next question.

        `clock` gives None for the memory's latest time.
        """
        planned, query = self._config.use_vlm and self._memory.config.models.endpoint.plans, None
        if planned and isinstance(self._vlm, Chat):
            now = self._timeline(clock)
            things = Scene(self._memory, now.now).objects
            answer = converse(
                self._vlm, question, now.date(now.now), things, lambda q: self._answer(q, clock)
            )
        elif (query := last.read(question)) is None:
            answer = self._guess(question, clock)
        elif query.thing.words in PRONOUNS and not last.has_topic:
            answer = unknown(f'I cannot tell what "{query.thing.words}" means')
        else:
            answer = self._answer(query, clock)
        self._memory.short_term.use(*(thing.id for thing in answer.objects))
        answer = replace(answer, confidence=round(answer.confidence, 3))
        return answer, last.after(question, query, next(iter(answer.objects), None))

    def _guess(self, remark: str, clock: Callable[[], When]) -> Answer:
        thing = slots.thing_named(Scene(self._memory, self._timeline(clock).now), remark)
        if not (
            thing and self._config.use_vlm and (filled := slots.fill(self._vlm, remark, thing))
        ):
            return unknown(_NOT_UNDERSTOOD, "not_understood")
        answer = self._answer(filled[0], clock)
        return replace(answer, confidence=answer.confidence * filled[1])

    def _answer(self, query: Query, clock: Callable[[], When]) -> Answer:
        timeline = self._timeline(clock)
        span = None if query.time is None else timeline.span(query.time)
        if query.time and span is None:
            return unknown(f'I cannot tell when "{query.time}" is', "not_understood")
        if not (self._look and self._needs_the_present(query, span, timeline)):
            return self._recall(query, span, timeline)
        if query.kind in _SETTLED and query.event != "disappeared":
            answer = self._recall(query, span, timeline)
            if answer.value is _SETTLED[query.kind]:
                return answer
        trip = self._look(
            query, partial(room_priors, self._memory, self._config, lambda: self._vlm)
        )
        timeline = self._timeline(clock)
        if span and query.kind != "same":
            span = replace(span, until=max(span.until, timeline.date(timeline.now)))
        answer = self._recall(query, span, timeline)
        trip.decisions += answer.decisions
        return replace(answer, **vars(trip))

    def _needs_the_present(self, query: Query, span: Span | None, timeline: Timeline) -> bool:
        if Scene(self._memory, timeline.now).obstacle(query.thing):
            return False
        if query.kind == "same":
            return span is None or not span.names_both_ends
        if query.usually or (query.kind in _PRESENT and query.order in ("first", "previous")):
            return False
        if span is None:
            return query.kind in (*_PRESENT, *_UP_TO_NOW)
        reaches_now = span.until.timestamp() >= timeline.now - 1
        return query.kind in _UP_TO_NOW and reaches_now and not is_ahead(query, span, timeline)

    def _recall(self, query: Query, span: Span | None, timeline: Timeline) -> Answer:
        scene = Scene(self._memory, timeline.now)
        if query.kind == "visual":
            return self._see(query.text, None, span, timeline)
        answer = recall(scene, timeline, query, span)
        unread = query.kind == "state" and answer.value is None and answer.objects
        if unread and self._config.use_vlm and answer.objects[0].status == "present":
            opposite = {"open": "closed", "closed": "open", "on": "off", "off": "on"}
            either = f" or {opposite[query.event or '']}" * query.either
            text = f"is the {answer.objects[0].label} {query.event}{either}?"
            return self._see(text, query, span, timeline)
        return answer

    def _see(self, text: str, query: Query | None, span: Span | None, timeline: Timeline) -> Answer:
        if not (moments := timeline.moments(span)):
            return unknown("I have no picture of that time")
        scene = Scene(self._memory, moments[-1])
        thing = (
            next(iter(scene.subjects(query.thing)), None)
            if query
            else pictures.subject(scene, text)
        )
        if thing is None:
            return unknown("the question is about nothing that I have seen")
        if not self._config.use_vlm:
            return unknown("only a look at the pictures could tell, and questions.use_vlm is off")
        if not self._sees:
            return unknown(
                "pictures may not leave this machine: models.endpoint.send_images is off"
            )
        since = timeline.start_of(moments[-1])
        return pictures.Pictures(scene, self._vlm, self._config, self._rule).answer(
            text, thing, since
        )

    def _timeline(self, clock: Callable[[], When]) -> Timeline:
        now, memory = clock(), self._memory
        if now is None:
            return Timeline(memory, latest_time(memory.store) or 0)
        return Timeline(memory, times.parse_time(now, memory.timezone))

    @cached_property
    def _vlm(self) -> VLM:
        return self._load_vlm()


def room_priors(
    memory: Memory, config: QuestionConfig, vlm: Callable[[], VLM], words: str
) -> dict[str, float]:
    """By the VLM, less its liking for each room's name whatever is sought."""
    rooms = memory.rooms.all()
    kinds = sorted({room.kind.capitalize() for room in rooms} - {"Room"})
    if len(kinds) < 2 or not config.use_vlm:
        return {}
    question = "In which room is a {}? Name the room."
    own, usual = (vlm().score(question.format(w), kinds) for w in (words, "thing"))
    gains = np.exp((own - usual - np.mean(own - usual)).clip(-_PRIOR_RANGE, _PRIOR_RANGE))
    weights = dict(zip(kinds, gains.tolist(), strict=True))
    return {room.id: weights.get(room.kind.capitalize(), 1.0) for room in rooms}
