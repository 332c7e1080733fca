"""How many public questions are read as intended.

python benchmarks/readings.py [--data ../shared/data] [--verbose]

A reading is right if its kind, its whole noun phrase, its span of time and its event all are.
"""

import argparse
import json
from collections import Counter
from datetime import datetime, timezone
from pathlib import Path

import yaml

from robomem.planning.language import Query, parse
from robomem.planning.language.spans import resolve

FILES = "la_eqa/eqa-questions.json", "openeqa/open-eqa-v0.json"
NOW = datetime(2026, 3, 6, 18, tzinfo=timezone.utc)  # a Friday


def is_right(query: Query | None, label: str) -> bool:
    kind, thing, time, event, *_ = [part.strip() for part in f"{label}|||".split("|")]
    if query is None or query.kind == "visual":
        return kind == ("visual" if query else "none")
    read = query.kind + " usually" * query.usually + " either" * query.either
    spans = [resolve(words, NOW) if words else "now" for words in (query.time, time)]
    same_time = spans[0] is not None and spans[0] == spans[1]
    return same_time and (read, str(query.thing), query.event or "") == (kind, thing, event)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the grammar with the intended queries.")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--verbose", action="store_true", help="list development's wrong readings")
    options = parser.parse_args()
    groups = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    questions = {
        entry["question_id"]: (Path(file).parent.name, entry["question"])
        for file in FILES
        for entry in json.loads((options.data / file).read_text(encoding="utf-8"))
    }
    for group, labels in groups.items():
        counts: Counter[tuple[str, bool]] = Counter()
        for name, label in labels.items():
            source, question = questions[name]
            right = is_right(query := parse(question), label)
            sort = label if label in ("visual", "none") else "typed"
            counts.update((part, right) for part in ("all", source, sort))
            if options.verbose and not right and group == "development":
                read = query and query.model_dump(exclude_defaults=True)
                print(f"{question}\n  wanted {label}\n  read {read}")
        parts = sorted({part for part, _ in counts})
        shares = (f"{p} {counts[p, True]}/{counts[p, True] + counts[p, False]}" for p in parts)
        print(f"{group}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
