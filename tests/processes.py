"""Runs code in a Python of its own, where a crash is a failed test."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

measures_the_process = pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="needs Linux, and no sanitizer",
)


def run_python(code, **environment):
    prelude = "import numpy as np, fitline\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(code)], cwd=Path(__file__).parent,
        env=os.environ | environment, capture_output=True, text=True, timeout=300, check=False,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
