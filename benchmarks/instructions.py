"""Scores `robomem plan` on ALFRED's human-written instructions (Shridhar et al., 2020).

python benchmarks/instructions.py ../shared/data/alfred/valid_seen.jsonl [--show development]

An instruction is left out if its words omit or contradict its labels. Keywords decide that, and
never what `plan` makes of it. The grammar was written while reading the development half only.
"""

import argparse
import json
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from robomem.errors import InputError
from robomem.perception.vocabulary import load_vocabulary
from robomem.planning.tasks import Goal, make_plan

TYPES = {
    "pick_and_place_simple": (1, None),
    "pick_two_obj_and_place": (2, None),
    "pick_clean_then_place_in_recep": (1, "clean"),
    "pick_heat_then_place_in_recep": (1, "hot"),
    "pick_cool_then_place_in_recep": (1, "cold"),
}
_TABLE = "table|desk|counter|island|stand|nightstand"
# What writers call a class, beside the last word of its name. These are model-labelled.
SYNONYMS = {
    "ArmChair": "armchair|recliner|seat",
    "BathtubBasin": "bathtub|tub|bath",
    "Book": "textbook|magazine",
    "ButterKnife": "knives",
    "CD": "disc|disk|dvd",
    "Cabinet": "cupboard",
    "Cart": "rack|shelf|trolley",
    "CellPhone": "cellphone",
    "Cloth": "rag|towel|washcloth",
    "CoffeeMachine": "maker|coffeemaker",
    "CounterTop": "counter|countertop|island",
    "Cup": "glass|mug",
    "Desk": "table",
    "DiningTable": _TABLE,
    "Dresser": f"{_TABLE}|cabinet|bureau",
    "Fridge": "refrigerator",
    "GarbageCan": "trash|garbage|bin|trashcan",
    "Glassbottle": "bottle|vase",
    "HandTowel": "cloth|rag",
    "KeyChain": "key|keychain",
    "Knife": "knives",
    "Ladle": "spoon|scoop",
    "Lettuce": "cabbage",
    "Mug": "cup",
    "Newspaper": "paper",
    "Ottoman": "stool|footstool",
    "Pan": "skillet|pot",
    "Pillow": "cushion",
    "Pot": "pan",
    "RemoteControl": "remote",
    "Shelf": "shelves|bookshelf|bookcase",
    "SideTable": _TABLE,
    "SinkBasin": "sink",
    "SoapBar": "soap",
    "SoapBottle": "soap|lotion|dispenser",
    "Sofa": "couch",
    "StoveBurner": "stove|stovetop|cooker|range",
    "TissueBox": "tissue",
    "ToiletPaper": "roll",
    "ToiletPaperHanger": "holder",
    "WineBottle": "wine",
}
CUES = {
    "clean": r"\b(?:clean|wash(?! ?(?:cloth|rag))|rins|wet|damp)",
    "hot": r"\b(?:heat|hot|warm|cook(?!er)|microwaved|toasted|baked|boil)|"
    r"(?:^|[,.] |and )microwave ",
    "cold": r"\b(?:cool|cold|chill|refrigerate|frozen|freeze)",
    "sliced": r"\b(?:slic|cut|piece|chop|section|wedge)",
}
TWO = r"\b(?:two|2|both|couple|another|second)\b"


@dataclass(frozen=True)
class Case:
    text: str
    thing: str
    target: str
    count: int
    states: frozenset[str]

    @property
    def half(self) -> str:
        return "held out" if zlib.crc32(self.text.lower().encode()) % 2 else "development"

    @property
    def flaw(self) -> str | None:
        """The first label that its words omit or contradict."""
        text = self.text.lower()
        said = {
            "object": names(self.thing, text),
            "target": names(self.target, text),
            "count": bool(re.search(TWO, text)) == (self.count == 2),
            "states": {state for state, cue in CUES.items() if re.search(cue, text)} == self.states,
        }
        return next((label for label, agrees in said.items() if not agrees), None)

    def is_met_by(self, goals: list[Goal]) -> bool:
        """By the last goal that puts such a thing somewhere."""
        own = [goal for goal in goals if goal.target and names(self.thing, goal.object)]
        return any(
            names(self.target, goal.target or "")
            and goal.count == self.count
            and self.states == frozenset[str](goal.states)
            for goal in own[-1:]
        )


def names(kind: str, words: str) -> bool:
    last = re.findall(r"[A-Z][a-z]+|[A-Z]+$", kind)[-1].lower()
    known = "|".join(filter(None, (last, SYNONYMS.get(kind))))
    return bool(re.search(rf"\b(?:{known})(?:e?s)?\b", words.replace(" top of", "")))


def cases(path: Path) -> list[Case]:
    found = []
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if row["task_type"] in TYPES:
            count, state = TYPES[row["task_type"]]
            states = frozenset(filter(None, (state, row["object_sliced"] and "sliced")))
            thing, target = row["object_target"], row["parent_target"]
            found.append(Case(row["instruction"].strip(), thing, target, count, states))
    return found


def outcome(case: Case) -> tuple[str, str]:
    """Whether it is right, wrong or refused, and what `plan` said."""
    try:
        goals = make_plan(case.text, load_vocabulary()).goals
    except InputError as error:
        return "refused", error.cause
    return "right" if case.is_met_by(goals) else "wrong", "; ".join(map(str, goals))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", choices=("development", "held out"), help="List its misses.")
    arguments = parser.parse_args()
    for half in ("development", "held out"):
        own = [case for case in cases(arguments.file) if case.half == half]
        planned = [(case, *outcome(case)) for case in own]
        results = [(case, verdict, said) for case, verdict, said in planned if not case.flaw]
        counts = Counter(verdict for _, verdict, _ in results)
        flaws = Counter(case.flaw for case in own if case.flaw)
        print(f"{half}: {counts['right'] / len(results):.3f} of {len(results)}, {dict(counts)}")
        print(f"  left out: {flaws.total()} of {len(own)}, {dict(flaws)}")
        everything = sum(verdict == "right" for _, verdict, _ in planned) / len(own)
        print(f"  with none left out: {everything:.3f}")
        for case, verdict, said in results if half == arguments.show else ():
            if verdict != "right":
                print(f"  {case.text} [{case.thing}, {case.target}] -> {said}")


if __name__ == "__main__":
    main()
