"""Any other visual question: the VLM sees the best few stored pictures of what it names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from robomem.geometry import Array
from robomem.memory.appearance import pictures_of
from robomem.memory.objects import Evidence, Match
from robomem.models import VLM
from robomem.planning.config import QuestionConfig
from robomem.planning.language.clauses import AUXILIARY
from robomem.planning.recall.answer import Answer, Value, called, dated, trust, unknown
from robomem.planning.recall.scene import Scene
from robomem.planning.value import Option, Problem, Rule
from robomem.times import to_datetime

_CHOICE = re.compile(rf"{AUXILIARY} .+ (\w+) or (\w+)\?")
_FREE = 0.5  # the confidence of a reply in the VLM's own words, which nothing checks
_LONGEST = 3  # words of a name


def subject(scene: Scene, question: str) -> Match | None:
    """The first thing that a question names, if it is known; by choice, in a room that it names."""
    name = next(names_in(scene, re.findall(r"\w+", question)), None)
    present = [thing for thing in scene.named(name) if thing.status == "present"] if name else []
    there = (t for t in present if t.room and f" in the {t.room.name.lower()}" in question)
    return next(there, present[0] if present else None)


class Pictures:
    def __init__(self, scene: Scene, vlm: VLM, config: QuestionConfig, rule: Rule) -> None:
        self._scene, self._vlm, self._config, self._rule = scene, vlm, config, rule

    def answer(self, question: str, thing: Match, since: float) -> Answer:
        """From pictures since a time; if none is that new, from older ones."""
        scene, most = self._scene, self._config.pictures
        views = pictures_of(scene.memory.store, thing.id, since, scene.at, most)
        views = views or pictures_of(scene.memory.store, thing.id, 0, scene.at, most)
        if not views:
            return unknown(f"I have kept no picture of {called(thing)}")
        pictures, choice = [picture for _, _, picture in views], _CHOICE.fullmatch(question)
        value: Value
        decisions: list[list[Option]] = []
        if re.match(rf"{AUXILIARY} ", question) and (choice or " or " not in question):
            words = (choice[1], choice[2]) if choice else ("yes", "no")
            first, shown, decisions = self._weigh(question, words, pictures)
            if abs(first - 0.5) < 0.05:
                return replace(unknown("the pictures do not tell"), images=shown)
            word, sure = words[first < 0.5], max(first, 1 - first)
            value = word if choice else word == "yes"
        else:
            word = self._vlm.reply(f"{question} Answer in a few words.", pictures[:1]).strip(" .")
            value, shown, sure = word.lower() or None, 1, _FREE
            if value is None:
                return replace(unknown("the VLM gave no answer"), images=1)
        seen = [Evidence(to_datetime(t, scene.memory.timezone), k) for t, k, _ in views[:shown]]
        sentence = f"By my picture of {called(thing)} from {dated(seen[0].time)}: {word}."
        reason = "sure_enough" if decisions and shown < len(views) else "seen_all"
        answer = Answer(sentence, value, sure * trust(thing), [thing], seen, reason)
        return replace(answer, decisions=decisions, images=shown)

    def _weigh(
        self, question: str, words: Sequence[str], pictures: Sequence[Array]
    ) -> tuple[float, int, list[list[Option]]]:
        """The chance of the first word, how many pictures that took, and the decisions."""
        config, belief, decisions = self._config, np.array([0.5, 0.5]), []
        says_first = np.array([config.vlm_hits, config.vlm_false_alarms])
        options = [word.capitalize() for word in words]
        prompt = prompt_for(question, options)
        for shown, picture in enumerate(pictures):
            left = min(len(pictures) - shown, config.depth)
            never = np.zeros(left, bool)
            costs = np.full((left + 1, left), config.picture_cost)
            problem = Problem(
                belief, np.eye(2), np.tile(says_first, (left, 1)), never, never, costs
            )
            names = [f"recall picture {shown + i + 1}" for i in range(left)]
            action, weighed = self._rule.decide(problem, names)
            decisions.append(weighed)
            if action is None:
                return float(belief[0]), shown, decisions
            first, second = self._vlm.score(prompt, options, [picture])
            if first != second:
                belief = belief * (says_first if first > second else 1 - says_first)
                belief /= belief.sum()
        return float(belief[0]), len(pictures), decisions


def prompt_for(question: str, options: Sequence[str]) -> str:
    return f"{question.capitalize()} Answer {' or '.join(options)}."


def names_in(scene: Scene, words: Sequence[str]) -> Iterator[str]:
    vocabulary = scene.memory.vocabulary
    for start, word in enumerate(words):
        phrases = (" ".join(words[start : start + n]) for n in range(_LONGEST, 0, -1))
        name = next((p for p in phrases if vocabulary.knows(p)), None)
        if word == "it" and scene.named(word):
            yield word
        elif name and vocabulary[name].role not in ("background", "unclear"):
            yield name
