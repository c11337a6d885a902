# The C interface, for Cython. include/fitline/fitline.h describes it.
from libc.stdint cimport int32_t, int64_t

cdef extern from "fitline/fitline.h" nogil:
    enum:
        FITLINE_NO_MEMORY, FITLINE_INVALID, FITLINE_OK, FITLINE_DISC, FITLINE_BALL
        FITLINE_COINCIDENT, FITLINE_TOO_FEW, FITLINE_VERTICAL, FITLINE_NONFINITE

    ctypedef struct fitline_column:
        const void* data
        int64_t stride
        int32_t kind
        int32_t size

    ctypedef struct fitline_points:
        fitline_column coordinates[3]
        fitline_column weights
        int64_t rows
        int32_t dims
        int32_t omit

    ctypedef struct fitline_result:
        pass

    ctypedef struct fitline_moments

    ctypedef struct fitline_api:
        int64_t version
        const char* (*error)() noexcept nogil
        int (*fit)(const fitline_points*, fitline_result*) noexcept nogil
        int (*regress)(const fitline_points*, fitline_result*) noexcept nogil
        int (*get)(const fitline_result*, const char* name, double* out, int room) noexcept nogil
        fitline_moments* (*moments_new)() noexcept nogil
        void (*moments_free)(fitline_moments*) noexcept nogil
        int (*moments_update)(fitline_moments*, const fitline_points*) noexcept nogil
        int (*moments_add)(fitline_moments*, const fitline_moments*) noexcept nogil
        int64_t (*moments_count)(const fitline_moments*) noexcept nogil
        int (*moments_dims)(const fitline_moments*) noexcept nogil
        int (*moments_centroid)(const fitline_moments*, double* out) noexcept nogil
        int (*moments_fit)(const fitline_moments*, fitline_result*) noexcept nogil
        int (*moments_regress)(const fitline_moments*, fitline_result*) noexcept nogil

    fitline_points fitline_interleaved(const double* values, int64_t rows, int dims)

cdef extern from "fitline/fitline.h":
    const fitline_api* fitline_import() except NULL
