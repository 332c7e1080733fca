"""A capable language model writes the queries, reads their answers, and concludes.

It sees the memory only through queries, each of which stops by the usual rule. What it writes is
parsed into typed values, and a conclusion must rest on an answer that it was given.
"""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Protocol, runtime_checkable

from pydantic import Field, StrictBool, StrictInt, StrictStr, TypeAdapter, ValidationError

from robomem.memory.objects import Object
from robomem.planning.language import Query
from robomem.planning.recall.answer import Answer, dated, unknown
from robomem.settings import Settings

_TURNS = 8
_LABELS = 150
_REASONED = 0.8  # the trust in a conclusion that is no answer's own value
_BRIEF = """You answer a question from a robot's memory, which you can query. It is {now}.
The memory holds: {labels}.
Reply with one JSON object and nothing else. It is one of:
{{"query": QUERY}} to ask the memory. You then get a numbered result.
{{"result": NUMBER, "value": VALUE, "answer": SENTENCE}} to conclude from that result. VALUE is \
true, false, the result's own value, or the label of one of its objects.
{{"unknown": REASON}} if the memory cannot tell. Never guess.
QUERY follows this schema. Its time is in plain words, such as "yesterday morning", "since Monday" \
or "coming Friday". The words "thing" mean any object.
{schema}"""


@runtime_checkable
class Chat(Protocol):
    def chat(self, messages: Sequence[Mapping[str, str]]) -> str:
        """The next reply in a conversation that asks for JSON."""


class _Call(Settings):
    query: Query


class _Conclusion(Settings):
    result: int = Field(ge=1)
    value: StrictBool | StrictInt | StrictStr
    answer: str = Field(min_length=1, max_length=600)


class _Unknown(Settings):
    unknown: str = Field(min_length=1, max_length=300)


_REPLY: TypeAdapter[_Call | _Conclusion | _Unknown] = TypeAdapter(_Call | _Conclusion | _Unknown)


def converse(
    model: Chat,
    question: str,
    now: datetime,
    things: Sequence[Object],
    run: Callable[[Query], Answer],
) -> Answer:
    brief = _BRIEF.format(
        now=dated(now),
        labels=labels_of(things) or "nothing",
        schema=json.dumps(Query.model_json_schema()),
    )
    messages = [{"role": "system", "content": brief}, {"role": "user", "content": question}]
    results: list[Answer] = []
    for _ in range(_TURNS):
        text = model.chat(messages)
        try:
            reply = _REPLY.validate_json(json_in(text))
            if isinstance(reply, _Unknown):
                return _with_effort(unknown(reply.unknown.rstrip(".")), results)
            if isinstance(reply, _Conclusion):
                return _with_effort(_concluded(reply, results), results)
        except ValueError as error:
            said = fault_in(error)
        else:
            results.append(result := run(reply.query))
            told = {"result": len(results), "value": result.value, "answer": result.answer}
            said = json.dumps(told | {"objects": [thing.label for thing in result.objects]})
        messages += [{"role": "assistant", "content": text}, {"role": "user", "content": said}]
    return _with_effort(unknown("the planning model came to no answer", "not_understood"), results)


def _concluded(reply: _Conclusion, results: Sequence[Answer]) -> Answer:
    if reply.result > len(results) or (cited := results[reply.result - 1]).value is None:
        raise ValueError(f"there is no result {reply.result} with a value")
    if (reply.value, type(reply.value)) == (cited.value, type(cited.value)):
        return replace(cited, answer=reply.answer)
    chosen = [thing for thing in cited.objects if reply.value in (thing.label, thing.name)]
    if not (chosen or isinstance(reply.value, bool)):
        raise ValueError("the value is neither that result's nor one of its objects")
    sure, things = _REASONED * cited.confidence, chosen or cited.objects
    return replace(cited, answer=reply.answer, value=reply.value, confidence=sure, objects=things)


def labels_of(things: Sequence[Object]) -> str:
    """The commonest, as a model is told of them."""
    labels = Counter(thing.name or thing.label for thing in things).most_common(_LABELS)
    return ", ".join(label for label, _ in labels)


def json_in(reply: str) -> str:
    """Without the words or the code fence that a model may put round it."""
    return reply[reply.find("{") : reply.rfind("}") + 1]


def fault_in(error: ValueError) -> str:
    """What a model is told of a reply that cannot be used."""
    faults = [str(error)]
    if isinstance(error, ValidationError):
        faults = [f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors()[:4]]
    return f"That reply cannot be used: {'; '.join(faults)}. Reply again."


def _with_effort(answer: Answer, results: Sequence[Answer]) -> Answer:
    return replace(
        answer,
        steps=[step for result in results for step in result.steps],
        decisions=[options for result in results for options in result.decisions],
        distance=sum(result.distance for result in results),
        images=sum(result.images for result in results),
    )
