/* The C interface: one line, one regression, and running moments. Nothing in it throws, needs
 * Python's lock or starts a thread, so it may be called from any parallel loop.
 *
 * A Python extension includes <Python.h> first, calls fitline_import(), and links to nothing. A
 * program that links to the library calls fitline_get_api(). */
#ifndef FITLINE_H
#define FITLINE_H

/* NOLINTBEGIN: this is C */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A call returns one of these. Below 0, it changed nothing, and `error` says why. */
enum {
  FITLINE_NO_MEMORY = -2,
  FITLINE_INVALID = -1, /* the call is wrong in itself, as with a negative weight */
  FITLINE_OK = 0,
  FITLINE_DISC,
  FITLINE_BALL,
  FITLINE_COINCIDENT,
  FITLINE_TOO_FEW,
  FITLINE_VERTICAL,
  FITLINE_NONFINITE
};

/* Numbers that are read in place. */
typedef struct {
  const void* data;
  int64_t stride; /* bytes from row to row */
  int32_t kind;   /* as NumPy's: 'f', 'i', 'u' or 'b' */
  int32_t size;   /* bytes */
} fitline_column;

typedef struct {
  fitline_column coordinates[3];
  fitline_column weights; /* none if its data is null */
  int64_t rows;
  int32_t dims;
  int32_t omit; /* leave out rows with a NaN or an infinity, which else give FITLINE_NONFINITE */
} fitline_points;

/* A line or a regression, for `get` to read. It is a plain value, and needs no freeing. */
typedef struct {
  double opaque[40];
} fitline_result;

/* Threads may share one. */
typedef struct fitline_moments fitline_moments;

/* Later releases add members only at the end, and raise the version. */
#define FITLINE_API_VERSION 1
typedef struct {
  int64_t version;
  /* Of this thread's last call that failed. */
  const char* (*error)(void);

  /* These two return the fit's status. The regression is of y on x. */
  int (*fit)(const fitline_points* points, fitline_result* line);
  int (*regress)(const fitline_points* xy, fitline_result* regression);
  /* Writes a field that has this name in Python, such as "direction" or "slope_stderr", and
   * returns its size. `out` has room for `room` numbers. */
  int (*get)(const fitline_result* result, const char* name, double* out, int room);

  /* Null if there is no memory. */
  fitline_moments* (*moments_new)(void);
  void (*moments_free)(fitline_moments* moments);
  int (*moments_update)(fitline_moments* moments, const fitline_points* points);
  int (*moments_add)(fitline_moments* moments, const fitline_moments* other);
  int64_t (*moments_count)(const fitline_moments* moments);
  /* 0 until the first points arrive. Until then, the three calls below are invalid. */
  int (*moments_dims)(const fitline_moments* moments);
  /* Writes that many numbers, and returns how many they are. */
  int (*moments_centroid)(const fitline_moments* moments, double* out);
  int (*moments_fit)(const fitline_moments* moments, fitline_result* line);
  int (*moments_regress)(const fitline_moments* moments, fitline_result* regression);
} fitline_api;

const fitline_api* fitline_get_api(void);

/* For doubles that lie as x y z x y z ..., or x y x y ... */
static inline fitline_points fitline_interleaved(const double* values, int64_t rows, int dims) {
  const fitline_column none = {0, 0, 'f', 8};
  fitline_points points = {{none, none, none}, none, rows, dims, 0};
  for (int j = 0; j < dims && j < 3 && rows > 0; ++j) {
    points.coordinates[j].data = values + j;
    points.coordinates[j].stride = 8 * dims;
  }
  return points;
}

#ifdef Py_PYTHON_H
/* Null, with Python's error set, if that fails. */
static inline const fitline_api* fitline_import(void) {
  const fitline_api* api = (const fitline_api*)PyCapsule_Import("fitline._core.C_API", 0);
  if (api == NULL || api->version >= FITLINE_API_VERSION) return api;
  PyErr_SetString(PyExc_ImportError, "this module was built for a later release of fitline");
  return NULL;
}
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
