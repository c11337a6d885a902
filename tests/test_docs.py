"""Every code block, docstring example and example script runs, and says what it shows."""

import doctest
import importlib.metadata
import operator
import re
import shutil
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest

import fitline

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(name, text):
    test = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert result.failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_s_code_and_links(page):
    text = page.read_text("utf-8")
    assert "```python" not in text  # it would go unchecked
    run_examples(page.name, "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.S)))
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists(), link


@pytest.mark.parametrize(
    "name",
    [
        "fit",
        "regress",
        "fit_robust",
        "fit_with_errors",
        "meet",
        "theil_sen",
        "passing_bablok",
        "find_lines",
        "split_lines",
        "eigh",
        "Moments",
        "Line.along",
        "Line.crossing",
    ],
)
def test_docstring_examples(name):
    text = operator.attrgetter(name)(fitline).__doc__
    assert ">>>" in text
    run_examples(name, text)


def test_the_reference_names_everything():
    text = (ROOT / "docs" / "api.md").read_text("utf-8")
    kinds = (
        fitline.RobustLine,
        fitline.RansacLine,
        fitline.YorkRegression,
        fitline.Moments,
        fitline.LineWithErrors,
        fitline.Meeting,
        fitline.RankRegression,
        fitline.FoundLines,
    )
    for name in [*fitline.__all__, *(name for kind in kinds for name in dir(kind))]:
        assert name.startswith("_") or re.search(rf"\b{name}\b", text), name


def test_the_version_is_the_package_s():
    assert fitline.__version__ == importlib.metadata.version("fitline")


def run_script(name, *arguments):
    command = [sys.executable, ROOT / "docs" / "examples" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_the_first_example():
    assert "direction [0.2857" in run_script("first_line.py")


@pytest.mark.parametrize("name", ["finding.py", "five_points.py", "outliers.py", "trend_map.py"])
def test_the_pictures(name, tmp_path):
    run_script(name, tmp_path / "picture.png")
    assert (tmp_path / "picture.png").stat().st_size > 10_000


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_cython_example(tmp_path):
    folder = shutil.copytree(ROOT / "docs" / "examples" / "cython", tmp_path / "example")
    check = "import numpy, tracks; print(tracks.directions(numpy.array({}, float)).tolist())"
    for arguments in (
        ["setup.py", "build_ext", "--inplace"],
        ["-c", check.format([[[0, 0], [0, 2]], [[1, 1], [1, 1]]])],
    ):
        done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.strip() == b"[[0.0, 1.0], [nan, nan]]"


def wire_scores(*arguments):
    return [float(score) for score in re.findall(r"\d\.\d+", run_script("wires.py", *arguments))]


def test_wires_over_made_up_ground(tmp_path):
    ground = np.random.default_rng(0).uniform(0, 20, (10_000, 3)) * [1, 1, 0.002]
    scan = laspy.create()
    scan.xyz = np.vstack([ground, np.linspace([0, 5, 9], [20, 8, 10], 200)])
    scan.classification = np.repeat([2, 14], [10_000, 200])
    scan.write(tmp_path / "scan.las")
    assert wire_scores(tmp_path / "scan.las", tmp_path / "wires.png") == [1, 1]


@pytest.mark.usefixtures("lidar")
def test_wires_in_real_lidar(reference):
    assert wire_scores(reference.folder / "lidar" / "ahn4_powerline.laz") == [0.994, 0.988]
