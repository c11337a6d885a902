"""Text labels in Arrow's memory are numbered by the core. Python's own sort is the reference."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fitline
from peers import pl


def in_chunks(texts, kind):
    array = pa.array(["skipped", None, "too", *texts], kind)[3:]
    cut = len(texts) // 3
    return pa.chunked_array([array[:cut], array[:0], array[cut:]])


HOLDERS = {
    "Arrow": lambda texts: pa.array(texts, pa.string()),
    "Arrow, large": lambda texts: in_chunks(texts, pa.large_string()),
    "Arrow, views": lambda texts: in_chunks(texts, pa.string_view()),
    "pandas": lambda texts: pd.Series(texts, dtype="str"),
    "pandas on Arrow": lambda texts: pd.Index(texts, dtype=pd.ArrowDtype(pa.string())),
    "Polars": lambda texts: pl.Series(["skipped", *texts], dtype=pl.String)[1:],
}


def assert_grouped(texts, labels, **options):
    rows = np.arange(len(texts), dtype=float)
    moments = fitline.Moments(rows, rows, by=labels, **options)
    groups = {key: [] for key in sorted(set(texts) - {None})}
    for row, text in enumerate(texts):
        groups.get(text, []).append(row)
    assert moments.keys.tolist() == list(groups)
    assert_array_equal(moments.count, [len(own) for own in groups.values()])
    assert moments.centroid[:, 0] == pytest.approx([np.mean(own) for own in groups.values()])


@pytest.mark.parametrize("holder", HOLDERS)
def test_texts_that_differ_in_one_place_or_only_in_length(holder):
    texts = [None, "é", "z", "\U0001f600", "\uffff"]
    for size in range(35):
        texts += ["a" * size, "\0" * size] + [f"{'a' * i}b{'a' * (size - i)}" for i in range(size)]
    texts += texts[::-2]
    assert_grouped(texts, HOLDERS[holder](texts))


@given(
    st.lists(st.none() | st.text("ab", max_size=20), min_size=1), st.sampled_from(list(HOLDERS)[:5])
)
def test_any_texts(texts, holder):
    assert_grouped(texts, HOLDERS[holder](texts))


@pytest.mark.parametrize("distinct", [7, 30_000])
@pytest.mark.parametrize("workers", [1, 3])
def test_many_rows(distinct, workers):
    draws = np.sort(np.random.default_rng(0).integers(0, distinct, (2, 70_001)))[:, ::-1].ravel()
    texts = [f"station {draw}" * (1 + draw % 2) for draw in draws.tolist()]
    for labels in (HOLDERS["Arrow, views"](texts), np.array(texts)):
        assert_grouped(texts, labels, workers=workers)
