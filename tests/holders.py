"""The containers that people hold their numbers in. Each is made from a clean array."""

import functools
import itertools
import warnings
from decimal import Decimal

import astropy.table
import astropy.units
import astropy.utils.masked
import dask.array as da
import ml_dtypes
import netCDF4
import numpy as np
import pandas as pd
import pint
import pyarrow as pa
import pytest
import xarray as xr

from peers import pl

RUBBISH = -9999
_FILES = itertools.count()
_pint = functools.cache(pint.UnitRegistry)


def pandas(values, **options):
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, **options)


def polars(values):
    return pl.Series(values) if values.ndim == 1 else pl.DataFrame(values, orient="row")


def arrow(values, gaps=None):
    if values.ndim == 1:
        return pa.array(values, mask=gaps)
    gaps = np.zeros(values.shape, bool) if gaps is None else gaps
    return pa.table({f"c{j}": arrow(values[:, j], gaps[:, j]) for j in range(values.shape[1])})


def netcdf(values, gaps=False):
    file = netCDF4.Dataset(f"{next(_FILES)}.nc", "w", diskless=True)
    dims = [file.createDimension(f"d{i}", n) for i, n in enumerate(values.shape)]
    variable = file.createVariable("v", values.dtype, dims, fill_value=RUBBISH)
    with warnings.catch_warnings(action="ignore"):
        variable[...] = np.ma.array(values, mask=gaps)
    return variable


def tensor(values, dtype):
    torch = pytest.importorskip("torch")
    return torch.tensor(values, dtype=getattr(torch, dtype), requires_grad=True)


ANY, TABLES, COLUMNS, ARRAYS = (0, 1, 2, 3), (1, 2), (1,), (1, 2, 3)

# Each has the numbers of dimensions that it can hold. Their values must be small whole numbers.
PLAIN = {
    "lists": (ANY, lambda v: v.tolist()),
    "objects": (ANY, lambda v: np.vectorize(Decimal, otypes=[object])(v.astype(object))),
    "strided big-endian int32": (ANY, lambda v: np.stack([v, v], -1).astype(">i4")[..., 1]),
    "a list of masked rows": (ARRAYS, lambda v: list(np.ma.array(v))),
    "bfloat16": (ANY, lambda v: v.astype(ml_dtypes.bfloat16)),
    "8-bit floats": (ANY, lambda v: v.astype(ml_dtypes.float8_e4m3fn)),
    "a tensor with a gradient": (ANY, lambda v: tensor(v, "float64")),
    "a bfloat16 tensor": (ANY, lambda v: tensor(v, "bfloat16")),
    "a list of tensors": (ARRAYS, lambda v: list(tensor(v, "float32"))),
    "pandas": (TABLES, pandas),
    "pandas, nullable": (TABLES, lambda v: pandas(v).astype("Int64")),
    "pandas on Arrow": (TABLES, lambda v: pandas(v).astype("double[pyarrow]")),
    "pandas, categories": (TABLES, lambda v: pandas(v).astype("category")),
    "a pandas array": (COLUMNS, lambda v: pd.array(v, "Float32")),
    "a pandas Index": (COLUMNS, pd.Index),
    "Polars": (TABLES, polars),
    "Polars, 128 bits": (TABLES, lambda v: polars(v).cast(pl.Int128)),
    "a Polars list column": ((2,), lambda v: pl.Series(v.tolist())),
    "a Polars array column": ((2,), pl.Series),
    "Arrow": (TABLES, arrow),
    "Arrow, encoded": (COLUMNS, lambda v: pa.chunked_array([v[:1], v[1:]]).dictionary_encode()),
    "an Arrow scalar": ((0,), lambda v: pa.scalar(v.item())),
    "xarray": (ANY, lambda v: xr.DataArray(v)),
    "netCDF": (ANY, netcdf),
    "an astropy column": (ARRAYS, astropy.table.Column),
    "no dimension": (ANY, lambda v: v * astropy.units.one),
    "Dask": (ANY, lambda v: da.from_array(v, chunks=5)),
}

# These take the values and where they are missing, and hide rubbish there.
MASKED = {
    "numpy.ma": (ARRAYS, lambda v, gaps: np.ma.array(v, mask=gaps)),
    "a list of masked rows": (ARRAYS, lambda v, gaps: list(np.ma.array(v, mask=gaps))),
    "netCDF": (ARRAYS, netcdf),
    "xarray, not decoded": (ARRAYS, lambda v, _: xr.DataArray(v, attrs={"_FillValue": RUBBISH})),
    "astropy": (ARRAYS, lambda v, gaps: astropy.utils.masked.Masked(v, gaps)),
    "an astropy column": (ARRAYS, lambda v, gaps: astropy.table.MaskedColumn(v, mask=gaps)),
    "Dask": (ARRAYS, lambda v, gaps: da.ma.masked_array(da.from_array(v, chunks=5), gaps)),
}
NULLABLE = {
    "None": (ARRAYS, lambda v, gaps: np.where(gaps, None, v).tolist()),
    "pandas": (TABLES, lambda v, gaps: pandas(v).astype("Int64").mask(gaps)),
    "pandas on Arrow": (TABLES, lambda v, gaps: pandas(v).astype("int32[pyarrow]").mask(gaps)),
    "Polars": (TABLES, lambda v, gaps: pl.from_arrow(arrow(v.astype(int), gaps))),
    "a Polars array column": (
        (2,),
        lambda v, gaps: pl.select(pl.when(pl.Series(~gaps.any(1))).then(pl.Series(v))).to_series(),
    ),
    "Arrow": (TABLES, arrow),
    "Arrow, encoded": (COLUMNS, lambda v, gaps: arrow(v, gaps).dictionary_encode()),
}

# These take the values and the name of a unit.
WITH_UNITS = {
    "astropy": (ANY, lambda v, unit: v * astropy.units.Unit(unit)),
    "pint": (ANY, lambda v, unit: _pint().Quantity(v, unit)),
    "a masked Quantity": (ANY, lambda v, unit: np.ma.array(v * astropy.units.Unit(unit))),
    "a list of Quantities": (
        ANY,
        lambda v, unit: [*v * astropy.units.Unit(unit)] if v.ndim else v * astropy.units.Unit(unit),
    ),
    "pint in xarray": (ANY, lambda v, unit: xr.DataArray(_pint().Quantity(v, unit))),
}

# These take the values and an index for their rows.
INDEXED = {
    "pandas": (TABLES, lambda v, index: pandas(v, index=index)),
    "xarray": (TABLES, lambda v, index: xr.DataArray(v, {"row": index}, ("row", "xyz")[: v.ndim])),
}
