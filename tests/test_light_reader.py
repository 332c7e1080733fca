"""Commands that only read start quickly, because of what they leave unimported."""

import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

FIXTURE = Path(__file__).parent / "fixtures" / "format-1.db"
HEAVY = {"torch", "transformers", "scipy", "networkx", "robomem.memory.conclusions"}


def run(folder, *arguments):
    """The process, and the modules that it imported."""
    memory = shutil.copy(FIXTURE, folder)
    command = [sys.executable, "-X", "importtime", "-m", "robomem", *arguments, "--memory", memory]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    "arguments", [("objects",), ("changes", "--json", "--set", "changes.min_move=0.2")]
)
def test_a_reader_imports_no_model_and_none_of_the_writer(tmp_path, arguments):
    done, imported = run(tmp_path, *arguments)
    assert done.returncode == 0 and len(done.stdout.splitlines()) > 2
    assert "robomem.memory.objects" in imported and not imported & HEAVY


def test_a_reader_still_checks_a_writers_setting(tmp_path):
    done, _ = run(tmp_path, "objects", "--set", "absence.empty_look=2")
    assert done.returncode == 2 and "empty_looks" in done.stderr


def test_the_version_is_printed():
    command = [sys.executable, "-m", "robomem", "--version"]
    assert subprocess.check_output(command, text=True) == f"robomem {version('robomem')}\n"
