"""Ray, always inside a network namespace that has only loopback."""

import ipaddress
import json
import sys

import pytest

from evaluation.loopback import ROBOMEM, assert_ray_equals_one_process, run_on_loopback

DICE = "evaluation.block_suites:Dice"

# Starts a cluster, notes what it runs and listens on, and joins it from other processes.
CLUSTER = f"""
import json, pathlib, subprocess, sys
from robomem.evaluation.clusters import local_cluster

with local_cluster(workers=2, threads=1) as ray:
    address = ray.get_runtime_context().gcs_address
    command = [sys.executable, "-m", "robomem", "eval", "{DICE}", "--json", "--ray", address]
    runs = [
        subprocess.run([*command, "--threads", threads], capture_output=True, text=True)
        for threads in "13"
    ]
    tables = [p.read_text().splitlines()[1:] for p in pathlib.Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table]
    listening = [row[1].partition(":")[0] for row in rows if row[3] == "0A"]
    programs = subprocess.getoutput("cat /proc/[0-9]*/cmdline").split(chr(0))
runs = [(run.returncode, run.stdout, run.stderr) for run in runs]
print(json.dumps(dict(runs=runs, listening=listening, programs=programs)))
"""


def test_two_workers_equal_one_process(tmp_path):
    suite = "evaluation.block_suites:Blocks"
    summary = assert_ray_equals_one_process(tmp_path, suite, "--episodes", 2, "--threads", 2)
    assert summary["results"]["robomem"]["recall"] == 1
    assert summary["results"]["robomem"]["threads"] == 2 * 2


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    run = run_on_loopback(folder, sys.executable, "-c", CLUSTER, DICE_DIE="1004")
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_a_cluster_is_joined_by_address_and_a_dead_worker_loses_one_episode(cluster):
    status, out, err = cluster["runs"][0]
    assert status == 1, err
    summary = json.loads(out)
    assert [failure["seed"] for failure in summary["failures"]] == [1004]
    assert summary["results"]["robomem"]["seeds"] == sum(range(1000, 1008)) - 1004


def test_a_cluster_with_too_few_cpus_is_not_waited_for(cluster):
    status, _, err = cluster["runs"][1]
    assert (status, "--threads 2" in err) == (2, True)


def test_a_local_cluster_listens_on_loopback_alone_and_runs_no_dashboard(cluster):
    assert cluster["listening"]
    for text in cluster["listening"]:
        words = (int(text[i : i + 8], 16) for i in range(0, len(text), 8))
        address = ipaddress.ip_address(b"".join(w.to_bytes(4, sys.byteorder) for w in words))
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, address
    scripts = {argument.rpartition("/")[2] for argument in cluster["programs"]}
    assert "raylet" in scripts
    assert "dashboard.py" not in scripts


@pytest.mark.parametrize("address", ["127.0.0.1:6379", "locl"])
def test_an_address_without_a_cluster_is_refused(tmp_path, address):
    run = run_on_loopback(tmp_path, *ROBOMEM, "eval", DICE, "--ray", address)
    assert (run.returncode, run.stdout) == (2, "")
    assert "No Ray cluster answers" in run.stderr
