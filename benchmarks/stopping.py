"""Accuracy against travel in `robomem eval questions`, as each stopping rule's one knob is turned.

    PYTHONPATH=benchmarks robomem eval stopping:Stopping --threads 1 --cache-size 50
    python benchmarks/stopping.py robomem-eval/stopping.Stopping/summary.json stopping.png

A trip follows from the rule's choices alone. So it is driven once, and serves every rule that
makes the same choices. The visual questions are left out, since they cost pictures and no travel.
"""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from robomem.evaluation.episode import Episode
from robomem.evaluation.metrics import Share
from robomem.evaluation.suite import OURS, Suite
from robomem.planning.recall import Answer
from robomem.planning.value import Option, Problem, Rule, ValueOfInformation
from robomem_sim.suites.questions import Exam
from robomem_sim.suites.quiz_rules import Threshold
from robomem_sim.suites.quiz_scores import score
from robomem_sim.suites.remembering import remember

KNOBS = {"worth": (0, 15, 30, 60, 100, 150, 300), "level": (50, 60, 70, 80, 90, 95)}
_FIGURES = "accuracy", "distance", "efficiency"


class Stopping(Suite):
    episodes = 5
    metrics = tuple(
        Share(f"{figure}_{knob}_{value}", trials=figure == "accuracy")
        for knob, values in KNOBS.items()
        for value in values
        for figure in _FIGURES
    )

    def run(self, episode: Episode) -> Mapping[str, Any]:
        exam, depth = Exam(episode), episode.config.questions.depth
        file, values = remember(episode, exam.week), dict[str, Any]()
        exam.questions = [question for question in exam.questions if question.kind != "visual"]
        trips = [Trips(partial(exam.respondent.with_memory, file, q.text)) for q in exam.questions]
        rules: dict[str, Rule] = {
            **{f"worth_{worth}": ValueOfInformation(worth, depth) for worth in KNOBS["worth"]},
            **{f"level_{level}": Threshold(level / 100) for level in KNOBS["level"]},
        }
        for name, rule in rules.items():
            episode.details[name] = marks = exam.marks([each.answer(rule) for each in trips])
            values |= {f"{figure}_{name}": score(marks)[figure] for figure in _FIGURES}
        return values


@dataclass
class Witness:
    """A rule, with every choice that it has made."""

    rule: Rule
    choices: list[tuple[Problem, Sequence[str], int | None]] = field(default_factory=list)

    def decide(self, problem: Problem, actions: Sequence[str]) -> tuple[int | None, list[Option]]:
        action, options = self.rule.decide(problem, actions)
        self.choices.append((problem, actions, action))
        return action, options

    def agrees_with(self, other: Rule) -> bool:
        return all(other.decide(p, names)[0] == action for p, names, action in self.choices)


class Trips:
    """The ways in which one question has been answered."""

    def __init__(self, ask: Callable[[Rule], Answer]) -> None:
        self._ask, self._made = ask, list[tuple[Witness, Answer]]()

    def answer(self, rule: Rule) -> Answer:
        for witness, answer in self._made:
            if witness.agrees_with(rule):
                return answer
        self._made.append((witness := Witness(rule), answer := self._ask(witness)))
        return answer


def plot(summary: Path, picture: Path) -> None:
    from matplotlib.figure import Figure

    results = json.loads(summary.read_text())["results"][OURS]
    axes = (figure := Figure((6.4, 3.8), layout="constrained")).subplots()
    curves = (
        ("worth", "Value of information, by R in metres", "{}", "o", (-6, 7)),
        ("level", "Threshold, by confidence", "{}%", "s", (-7, -14)),
    )
    for knob, label, form, marker, offset in curves:
        points = [
            (results[f"distance_{knob}_{value}"], results[f"accuracy_{knob}_{value}"])
            for value in KNOBS[knob]
        ]
        (line,) = axes.plot(*zip(*points, strict=True), marker=marker, label=label)
        for value, point in zip(KNOBS[knob], points, strict=True):
            text, color = form.format(value), line.get_color()
            axes.annotate(text, point, offset, textcoords="offset points", color=color, fontsize=7)
    axes.set(xlabel="Metres driven for a question", ylabel="Accuracy")
    axes.margins(0.06, 0.12)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Plot the summary of a run of this suite.")
    parser.add_argument("summary", type=Path)
    parser.add_argument("picture", type=Path)
    plot(**vars(parser.parse_args()))
