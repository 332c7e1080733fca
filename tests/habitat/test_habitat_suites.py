"""The benchmarks on the fake, with true masks, and the stage's colours for an embedder."""

import json

import flats
import pytest
import yaml

pytestmark = pytest.mark.habitat


FLAT = {
    "stage": flats.STAGE,
    "objects": [
        flats.body("nightstand", (0.6, 0.7, 1.2), 0, 0, -1.2, yaw=90),
        flats.body("desk", (0.6, 0.7, 1.2), 1.4, 0, 0),
        flats.body("mug", (0.14, 0.18, 0.14), -0.3, 0.7, -1.05),
        flats.body("book", (0.12, 0.24, 0.18), 1.3, 0.7, 0),
    ],
}
CONFIG = {"perception": "oracle", "models": {"embedder": "stage:Palette", "detector": None}}


@pytest.mark.parametrize(
    ("suite", "variant", "least"),
    [
        ("explore", "robomem", {"coverage": 0.9, "recall": 1, "label_accuracy": 1}),
        ("changes", "robomem", {"change_f1": 0.5}),
        ("tasks", "twice", {"success": 1, "disturbed": 1, "second_attempt": 1}),
    ],
)
def test_a_suite_runs_with_oracle_perception(tmp_path, robomem_cli, suite, variant, least):
    options = flats.options(tmp_path, FLAT, width=240, height=180, hfov=70, step=2)
    (tmp_path / "flat.yaml").write_text(yaml.safe_dump({"robot": "habitat", **options}))
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    flags = "--robot", "flat.yaml", "--config", "config.yaml", "--variants", variant
    run = robomem_cli("eval", suite, *flags, "--seed", 0, "--episodes", 1, "--json")
    assert run.returncode == 0, run.stderr
    summary = json.loads(run.stdout)
    assert summary["variants"][variant]["perception"] == "oracle"
    results = summary["results"][variant]
    assert all(results[metric] >= value for metric, value in least.items()), results
