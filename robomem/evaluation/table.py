"""A run's summary as text."""

from typing import Any

from rich.console import Console
from rich.table import Table

from robomem.evaluation.request import FIRST_REPORTED_SEED


def print_summary(summary: dict[str, Any]) -> None:
    console = Console(markup=False, emoji=False, highlight=False, width=500)
    seeds, variants = summary["seeds"], summary["variants"]
    span = "seed {first}" if summary["episodes"] == 1 else "seeds {first} to {last}"
    console.print(f"{summary['suite']}: {span.format(**seeds)}, {summary['perception']} perception")
    if seeds["development"]:
        console.print(f"Development seeds (below {FIRST_REPORTED_SEED}): not for reported figures.")

    table = Table("", *variants, box=None, pad_edge=False, padding=(0, 2))
    table.add_row("episodes", *(str(variant["episodes"]) for variant in variants.values()))
    if any(variant["perception"] != summary["perception"] for variant in variants.values()):
        table.add_row("perception", *(variant["perception"] for variant in variants.values()))
    cells = []
    for name, metric in summary["metrics"].items():
        row = [_cell(summary, variant, name) for variant in variants]
        table.add_row(f"{name} (total)" if metric["kind"] == "total" else name, *row)
        cells += row
    console.print("", table, "", sep="")

    console.print(
        "[a, b]: 95% interval. None is given for one episode, or for no spread to go by."
        if summary["episodes"] > 1
        else "One episode gives no interval."
    )
    if any(cell.endswith("*") for cell in cells):
        console.print("*: the cache shortened this wall time. Measure it with --no-cache.")
    if summary["failures"]:
        console.print(f"Failed episodes, left out of these figures: {len(summary['failures'])}.")


def _cell(summary: dict[str, Any], variant: str, metric: str) -> str:
    value, interval = summary["results"][variant][metric], summary["intervals"][variant][metric]
    if value is None:
        return "-"
    about = summary["metrics"][metric]
    whole = about["kind"] == "total" and float(value).is_integer()
    decimals = 0 if whole or abs(value) >= 100 else 1 if abs(value) >= 10 else 3
    text = f"{value:.{decimals}f}"
    if interval:
        text += f" [{interval[0]:.{decimals}f}, {interval[1]:.{decimals}f}]"
    helped = about["wall_time"] and summary["variants"][variant]["cache"]["hits"]
    return f"{text}*" if helped else text
