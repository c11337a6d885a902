"""A small fit with any one field read, against the same fit with its main field read."""

import scipy.stats

import fitline
from clouds import cloud
from fitline import compat
from races import OURS, race

POINTS = cloud(10)
X, Y = POINTS.T[:2].copy()
CALLS = {"fit": ("fit(POINTS)", "direction"), "regress": ("regress(X, Y)", "slope")}


def fields(kind):
    names = (name for name in dir(kind) if isinstance(getattr(kind, name), property))
    return [name for name in names if not name.startswith("_") and name not in ("keys", "saddle")]


@race(
    "{call} of 10 points, .{field}",
    ["main field"],
    [
        {"call": call, "field": field, "target": 0.167 if field == "pvalue" else 0.5}
        for call, kind in (("fit", fitline.Line), ("regress", fitline.Regression))
        for field in fields(kind)
    ],
)
def test_field(call, field):
    text, main = CALLS[call]
    names = {**vars(fitline), "POINTS": POINTS, "X": X, "Y": Y}
    # Compiled from text, since getattr would add to both times and flatter the ratio.
    ours, usual = (eval(f"lambda: {text}.{name}", names) for name in (field, main))
    return {OURS: ours, "main field": usual}, None


@race("compat.linregress, 30 points", ["SciPy"], [{"target": 20}])
def test_linregress():
    x, y = cloud(30, 2).T.copy()
    return {
        OURS: lambda: compat.linregress(x, y).pvalue,
        "SciPy": lambda: scipy.stats.linregress(x, y).pvalue,
    }, None
