"""Runs Ray where only loopback exists, and compares it with one process on any suite."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from conftest import unavailable
from robomem.evaluation.summary import comparable
from robomem.resources import cache_folder

ROBOMEM = (sys.executable, "-m", "robomem")
TESTS = Path(__file__).parents[1]
# With its own process ids too, nothing that Ray started outlives the command.
_UNSHARE = ("unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
_LOOPBACK_UP = ("sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh")


@cache
def _namespace():
    for as_root in ((), ("--map-root-user",)):
        prefix = (*_UNSHARE, *as_root, *_LOOPBACK_UP)
        try:
            probe = subprocess.run(
                [*prefix, "ip", "-json", "link", "show", "up"], capture_output=True
            )
        except FileNotFoundError:
            break
        if probe.returncode == 0 and [link["ifname"] for link in json.loads(probe.stdout)] == [
            "lo"
        ]:
            return prefix
    return unavailable("needs unshare and ip, and the right to make a network namespace")


def environment(folder, **variables):
    path = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    own = {"PYTHONPATH": path, "ROBOMEM_CACHE": str(folder / "cache")}
    return os.environ | own | {"RAY_USAGE_STATS_ENABLED": "0"} | variables


def run_on_loopback(folder, *command, timeout=900, **variables):
    """Pretrained models must have been downloaded before."""
    folder.mkdir(exist_ok=True)
    return subprocess.run(
        [*_namespace(), *map(str, command)],
        cwd=folder,
        env=environment(folder, HF_HUB_OFFLINE="1", **variables),
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def assert_ray_equals_one_process(folder, *arguments):
    """`robomem eval ARGUMENTS` both ways, each from an empty cache. Give it two seeds or more."""
    runs = []
    for name, flags in (("one", ()), ("ray", ("--ray", "local", "--workers", 2))):
        (folder / name / "cache").mkdir(parents=True)
        for embedded in cache_folder().glob("vocabulary-*.npy"):  # slow, and no part of a run
            shutil.copy(embedded, folder / name / "cache")
        run = run_on_loopback(folder / name, *ROBOMEM, "eval", *arguments, "--json", *flags)
        assert run.returncode == 0, run.stderr
        summary = json.loads(run.stdout)
        paths = sorted((folder / name).glob("robomem-eval/*/*/*.json"))
        episodes = {path.parts[-2:]: json.loads(path.read_text()) for path in paths}
        untimed = [name for name, metric in summary["metrics"].items() if not metric["wall_time"]]
        values = {key: [e["values"][name] for name in untimed] for key, e in episodes.items()}
        runs.append((summary, values, {episode["process"] for episode in episodes.values()}))
    (one, one_values, one_process), (ray, ray_values, workers) = runs
    assert (len(one_process), len(workers)) == (1, 2), (one_process, workers)
    assert ray_values == one_values, (ray_values, one_values)
    assert comparable(ray) == comparable(one), (comparable(ray), comparable(one))
    return ray
