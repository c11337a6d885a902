"""Polars, which has no build for a free-threaded Python. There, a test skips when it uses it."""

import os

import pytest


class Missing:
    """Stands for a library, and for whatever is made from it while the tests are collected."""

    def __call__(self, *arguments, **options):
        if "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip("needs Polars")
        return self

    def __getattr__(self, name):
        if name.startswith("_") and "PYTEST_CURRENT_TEST" not in os.environ:
            raise AttributeError(name)
        return self()


try:
    import polars as pl
except ModuleNotFoundError:
    pl = Missing()
