"""What decides how a machine rounds, and so whether models give the very same numbers on it."""

import os
import platform
import re
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_CPU = Path("/proc/cpuinfo")


def describe_machine() -> dict[str, str]:
    processor = platform.machine()
    with suppress(OSError):
        facts = re.findall(r"(?m)^(?:model name|cpu family|model)\s*: (.*)", _CPU.read_text())
        processor = " ".join([processor, *dict.fromkeys(facts)])
    threads = os.environ.get("OMP_NUM_THREADS") or str(os.cpu_count())
    described = {"processor": processor, "threads (OMP_NUM_THREADS)": threads}
    for library in ("robomem", "torch", "numpy"):
        with suppress(PackageNotFoundError):
            described[library] = version(library)
    return described
