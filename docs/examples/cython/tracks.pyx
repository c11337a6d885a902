# cython: boundscheck=False
import numpy as np

from fitline cimport c_api

cdef const c_api.fitline_api* api = c_api.fitline_import()


def directions(const double[:, :, ::1] tracks):
    """NaN for a track that has no one best line."""
    cdef double[:, ::1] out = np.full((tracks.shape[0], tracks.shape[2]), np.nan)
    cdef int dims = tracks.shape[2]
    cdef c_api.fitline_points points
    cdef c_api.fitline_result line
    cdef Py_ssize_t i
    with nogil:
        for i in range(tracks.shape[0]):
            points = c_api.fitline_interleaved(&tracks[i, 0, 0], tracks.shape[1], dims)
            if api.fit(&points, &line) == c_api.FITLINE_OK:
                api.get(&line, "direction", &out[i, 0], dims)
    return np.asarray(out)
