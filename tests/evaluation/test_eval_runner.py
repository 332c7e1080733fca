"""Whole runs: variants, sharing, resuming, failures and the command line."""

import json
import re
import subprocess
import sys
import time
from collections import Counter

import numpy as np
import pytest

import robomem
from evaluation.loopback import ROBOMEM, environment
from robomem.cli import main
from robomem.evaluation import provenance
from robomem.evaluation.cached_models import _Model
from robomem.evaluation.request import Request
from robomem.evaluation.runner import evaluate
from robomem.evaluation.summary import comparable

BLOCKS, DICE, SLOPPY, TIMED, GLIMPSE = (
    f"evaluation.block_suites:{name}" for name in ("Blocks", "Dice", "Sloppy", "Timed", "Glimpse")
)


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """Gives what the suites have really done since it was last asked."""
    log = tmp_path / "log"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROBOMEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BLOCKS_LOG", str(log))
    monkeypatch.setattr(_Model, "loaded", {})
    log.touch()

    def since():
        events = Counter(log.read_text().splitlines())
        log.write_text("")
        return events

    return since


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["robomem", "eval", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return end.value.code, *capsys.readouterr()

    return run


def run(suite, **flags):
    told = []
    return evaluate(Request(suite, **flags), told.append), "\n".join(told)


def test_the_json_contract(command, tmp_path):
    status, out, err = command(DICE, "--json")
    summary = json.loads(out)
    throws = [np.random.default_rng(s).integers(1, 7, 10 + s % 7) for s in range(1000, 1008)]
    sixes = np.mean(np.concatenate(throws) == 6)
    assert (status, summary["suite"], summary["episodes"]) == (0, DICE, 8)
    assert summary["results"]["robomem"] == {"sixes": sixes, "margin": 5.1, "seeds": 8028}
    low, high = summary["intervals"]["robomem"]["sixes"]
    assert low < sixes < high
    assert (summary["perception"], summary["variants"]["wide"]["perception"]) == ("real", "oracle")
    assert summary["seeds"] == {"first": 1000, "last": 1007, "development": False}
    assert "[10/10]" in err

    # The ablation played a quarter of the seeds, and is compared with ours on just those.
    assert summary["results"]["wide"]["seeds"] == 1000 + 1001
    paired, alone = summary["differences"]["wide"]["seeds"], summary["results"]["wide"]["seeds"]
    assert paired == {"value": 0, "interval": None, "episodes": 2, "ours": alone}
    assert summary["differences"]["wide"]["margin"]["value"] == pytest.approx(0.4)

    (path,) = tmp_path.glob("robomem-eval/*/wide/1000-*.json")
    identity = json.loads(path.read_text())["identity"]
    assert identity["config"]["labels"]["margin"] == 0.5
    assert identity["versions"]["numpy"] == np.__version__
    assert identity["code"].keys() == {"robomem", "evaluation"}


def test_the_table_labels_development_seeds_and_helped_times(command):
    flags = ("--seed", 999, "--episodes", 2, "--variants", "one_side")
    _, out, _ = command(BLOCKS, *flags)
    assert "Development seeds" in out
    assert re.search(r"recall +0\.750 \[0\.409, 0\.929\]", out)
    assert re.search(r"seconds .*\*", out)
    _, out, err = command(BLOCKS, *flags, "--no-cache")
    assert "helped by the cache, so played again" in err
    assert "*" not in out
    assert "Development" not in command(DICE)[1]


def test_settings_are_laid_in_order(command, tmp_path):
    (tmp_path / "base.yaml").write_text("labels: {margin: 0.2, size_weight: 1}")
    (tmp_path / "mine.yaml").write_text("labels: {margin: 0.3}")
    flags = ("--config", "base.yaml", "--set", "labels.size_weight=2", "--json", "--full")
    _, out, _ = command(DICE, *flags, "--variant", "mine=mine.yaml")
    margins = {name: figures["margin"] for name, figures in json.loads(out)["results"].items()}
    assert margins == pytest.approx({"robomem": 2.2, "wide": 2.5, "mine": 2.3})
    _, out, _ = command(DICE, *flags, "--variant", "mine=mine.yaml", "--variants", "wide")
    counts = {name: variant["episodes"] for name, variant in json.loads(out)["variants"].items()}
    assert counts == {"wide": 8, "mine": 8}


def test_the_cache_saves_work_and_changes_no_figure(work):
    cold, _ = run(BLOCKS, episodes=2)
    shared = work()
    assert (shared["render"], shared["load"]) == (4, 1)

    _Model.loaded.clear()
    warm, _ = run(BLOCKS, episodes=2, fresh=True)
    assert not work()
    assert warm["variants"]["robomem"]["cache"]["misses"] == 0

    off, _ = run(TIMED, episodes=2)
    alone = work()
    assert (alone["render"], alone["load"]) == (5, 1)
    assert alone["detect"] > shared["detect"]
    assert alone["embed"] > shared["embed"]
    assert comparable(cold) == comparable(warm) == comparable(off)
    assert (cold["results"]["robomem"]["recall"], cold["results"]["one_side"]["recall"]) == (
        1,
        0.75,
    )


def test_a_run_keeps_the_cache_within_its_size(tmp_path):
    run(BLOCKS, variants=("one_side",), cache_gigabytes=0.0025)
    assert len(list(tmp_path.glob("cache/eval/histories/*"))) == 2  # of three, each 0.9 MB


def test_a_killed_run_resumes(work, tmp_path):
    variables = environment(tmp_path, DICE_HANG="1003")
    with subprocess.Popen([*ROBOMEM, "eval", DICE], env=variables) as process:
        while "1003" not in (tmp_path / "log").read_text() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    work()
    resumed, _ = run(DICE)
    assert sorted(work()) == [f"{seed} robomem" for seed in range(1003, 1008)]
    assert resumed["resumed"] == 5
    assert comparable(resumed) == comparable(run(DICE, fresh=True)[0])


@pytest.mark.parametrize(
    "damage",
    [lambda t: t[:200], lambda t: "[]", lambda t: t.replace('"margin": 5.1', '"margin": 6.1')],
    ids=["cut short", "other JSON", "one digit"],
)
def test_a_damaged_result_is_played_again(work, tmp_path, damage):
    whole, _ = run(DICE, episodes=2)
    (path,) = tmp_path.glob("robomem-eval/*/robomem/1001-*.json")
    path.write_text(damage(path.read_text()))
    work()
    again, told = run(DICE, episodes=2)
    assert list(work()) == ["1001 robomem"]
    assert "1 damaged" in told
    assert comparable(again) == comparable(whole)


def test_results_of_other_settings_are_neither_used_nor_lost(tmp_path):
    vocabulary = tmp_path / "words.yaml"
    vocabulary.write_text("- things: [beaker]")
    config = robomem.load_config(None, {"vocabulary": str(vocabulary)})
    run(DICE, episodes=1, config=config, threads=1)
    for other in ({"threads": 1}, {"config": config, "threads": 2}):
        summary, told = run(DICE, episodes=1, **other)
        assert (summary["resumed"], "2 made with other code, settings" in told) == (0, True)
    assert run(DICE, episodes=1, config=config, threads=1)[0]["resumed"] == 2
    vocabulary.write_text("- things: [pipette]")
    assert run(DICE, episodes=1, config=config, threads=1)[0]["resumed"] == 0


def test_an_edit_to_the_code_spoils_results_and_the_histories_that_depend_on_it(
    tmp_path, monkeypatch
):
    (tmp_path / "renderer_in_use.py").write_text("")
    (tmp_path / "edited_suite.py").write_text("""
from robomem.evaluation.metrics import Total
from robomem.evaluation.suite import Suite
class Own(Suite):
    robot, episodes, metrics = None, 1, (Total("all"), Total("some"))
    def run(self, episode):
        return {
            "all": episode.history("a", id, settings=None).reused,
            "some": episode.history("b", id, settings=None, code=["renderer_in_use"]).reused,
        }
""")
    info = tmp_path / "own-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: own\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[robomem.suites]\nown = edited_suite:Own\n")
    monkeypatch.syspath_prepend(tmp_path)

    def after_editing(name, **flags):
        with (tmp_path / name).open("a") as file:
            file.write("\n")
        provenance.module_digest.cache_clear()
        summary, _ = run("own", **flags)
        return summary["resumed"], *summary["results"]["robomem"].values()

    assert after_editing("unrelated.py") == (0, 0, 0)
    assert after_editing("unrelated.py") == (1, 0, 0)
    assert after_editing("unrelated.py", fresh=True) == (0, 1, 1)
    assert after_editing("edited_suite.py") == (0, 0, 1)
    assert after_editing("renderer_in_use.py", fresh=True) == (0, 1, 0)


def test_a_failing_episode_loses_no_other(command, work, monkeypatch, tmp_path):
    monkeypatch.setenv("DICE_RAISE", "1004")
    status, out, err = command(DICE, "--json")
    summary = json.loads(out)
    (failure,) = summary["failures"]
    assert (status, summary["results"]["robomem"]["seeds"]) == (1, 8028 - 1004)
    assert "error: seed 1004, robomem: RuntimeError: off the table" in err
    assert "Traceback" in (tmp_path / failure["file"]).read_text()
    assert "Failed episodes, left out of these figures: 1" in command(DICE)[1]

    monkeypatch.delenv("DICE_RAISE")
    work()
    assert command(DICE)[0] == 0
    assert list(work()) == ["1004 robomem"]


def test_wrong_values_fail_their_episode_and_missing_ones_are_null():
    summary, _ = run(SLOPPY, seed=0, episodes=5, variants=("robomem",))
    errors = [failure["error"] for failure in summary["failures"]]
    for error, name in zip(errors, ("sixes", "sixes", "margin", "extra"), strict=True):
        assert name in error
    assert summary["results"]["robomem"] == {"sixes": None, "margin": None, "seeds": 1}


def test_the_robot_gets_the_seed_and_its_code_is_recorded():
    summary, _ = run(GLIMPSE, seed=1, episodes=1)
    with robomem.connect("home", seed=1) as robot:
        frame = next(iter(robot.observe().frames.values()))
    assert summary["results"]["robomem"]["depth"] == frame.depth.mean()
    assert "robomem_sim" in summary["code"]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["explor"], "no suite called 'explor'"),
        (["nowhere:Suite"], "cannot be imported"),
        (["stage:Palette"], "not a suite"),
        (["robomem.evaluation.suite:Suite"], "not a suite"),
        ([DICE, "--variants", "wid"], "Did you mean 'wide'"),
        ([DICE, "--variants", ","], "no variant"),
        ([DICE, "--variant", "fast"], "quick=fast"),
        ([DICE, "--variant", "wide=fast"], "already has"),
        ([DICE, "--variant", "a/b=fast"], "cannot be called"),
        ([DICE, "--variant", "mine=missing.yaml"], "neither a config file"),
        ([DICE, "--robot", "home"], "drives no robot"),
        ([GLIMPSE, "--robot", "hom"], "Did you mean 'home'"),
        ([GLIMPSE, "--robot", "nowhere:Robot"], "cannot be found"),
        ([DICE, "--out", "log"], "--out"),
        ([DICE, "--workers", 2], "--ray local"),
        ([DICE, "--cache-size", "inf"], "gigabytes"),
        ([BLOCKS, "--episodes", 1, "--set", "perceiver=nowhere:Perceiver"], "cannot be imported"),
    ],
)
def test_bad_input_is_refused(command, arguments, phrase):
    status, out, err = command(*arguments)
    assert (status, out) == (2, "")
    assert phrase in err[err.index("error: ") :]


def test_without_ray_the_install_line_is_named(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    status, _, err = command(DICE, "--ray", "local")
    assert (status, "pip install '.[ray]'" in err) == (2, True)
