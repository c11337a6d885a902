// One set of plain arrays, straight from the user's arguments: in a small call, preparing them in
// Python would cost more than the fit. Whatever is not plainly fine makes a method return false.
// Python then takes the general route, which has the messages.
#pragma once

#include <cmath>

#include "arrays.hpp"
#include "calls.hpp"
#include "request.hpp"

namespace fitline::bindings {

// Past this, Python's share of the time is small, and threads begin to pay.
inline constexpr Index kMostSmallRows = 1 << 17;

inline bool is_text(py::handle object, std::string_view text) {
  if (!PyUnicode_CheckExact(object.ptr()) || !PyUnicode_IS_ASCII(object.ptr())) return false;
  return text == std::string_view(static_cast<const char*>(PyUnicode_DATA(object.ptr())),
                                  PyUnicode_GET_LENGTH(object.ptr()));
}

inline bool is_valid_workers(py::handle workers) {
  return workers.is_none() || (PyLong_CheckExact(workers.ptr()) && workers > py::int_(0));
}

// Returns run(Execution), or none if the library refuses the call.
template <class Run>
auto attempt(int workers, const Run& run) -> std::optional<decltype(run(Execution()))> {
  try {
    return call_library(workers, run);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

class SmallInput {
 public:
  // `times` says that the first column holds them.
  explicit SmallInput(bool times = false) : times_(times) {
    points.rows = -1;
    points.nan_policy = NanPolicy::propagate;
  }

  // Adds the columns of an (n, ..., d) array, or one of shape (n,).
  bool add(py::handle object, int axes) {
    const Index width = view(object, axes, std::span(points.coordinates).subspan(points.dims));
    points.dims += static_cast<int>(width);
    return width > 0;
  }

  bool add_points(py::handle first, py::handle y, py::handle z) {
    if (y.is_none()) return z.is_none() && add(first, 2) && points.dims >= 2;
    return add(first, 1) && add(y, 1) && (z.is_none() || add(z, 1));
  }

  bool add_options(py::handle weights, py::handle nan_policy) {
    if (!weights.is_none() && view(weights, 1, {&points.weights, 1}) == 0) return false;
    if (is_text(nan_policy, "raise") || is_text(nan_policy, "propagate")) return true;
    points.nan_policy = NanPolicy::omit;
    return is_text(nan_policy, "omit");
  }

  // For a call in which a NaN would not show as the status of its one fit.
  void honour_raise(py::handle nan_policy) {
    if (is_text(nan_policy, "raise")) points.nan_policy = NanPolicy::raise;
  }

  [[nodiscard]] bool is_small() const { return points.rows <= kMostSmallRows; }

  Points points;

 private:
  // Writes the array's columns to `out`, and returns how many they are.
  Index view(py::handle object, int axes, std::span<Column> out) {
    if (!PyArray_Check(object.ptr())) return 0;
    const Array array(object);
    if (array.ndim() != axes || (points.rows >= 0 && array.length(0) != points.rows)) return 0;
    const std::optional<Column> first = array.readable();
    const Index width = axes == 1 ? 1 : array.length(axes - 1);
    const bool wants_times = times_ && points.dims == 0;
    if (!first || (first->type == Type::ticks) != wants_times || width > std::ssize(out)) return 0;
    points.rows = array.length(0);
    for (Index j = 0; j < width; ++j) out[j] = nth_column(*first, array, j);
    return PyArray_CheckExact(object.ptr()) || add_mask(array, width) ? width : 0;
  }

  static Column nth_column(const Column& first, const Array& array, Index j) {
    return {.data = first.data + j * array.stride(array.ndim() - 1),
            .stride = array.stride(0),
            .type = first.type,
            .swapped = first.swapped};
  }

  // Any other subclass may say more about its numbers, as a Quantity does.
  [[gnu::noinline]] bool add_mask(const Array& array, Index width) {
    if (std::string_view(Py_TYPE(array.object().ptr())->tp_name) != "MaskedArray") return false;
    if (field<"baseclass">(array.object()).ptr() != reinterpret_cast<PyObject*>(&PyArray_Type))
      return false;
    const py::object found = field<"mask">(array.object());
    if (!PyArray_Check(found.ptr()))
      return PyArray_IsScalar(found.ptr(), Bool) && !py::bool_(found);
    const Array mask(found);
    const std::optional<Column> first = mask.readable();
    if (!first || first->type != Type::boolean ||
        mask.shape(mask.ndim()) != array.shape(array.ndim()))
      return false;
    for (Index j = 0; j < width; ++j) masks_.push_back(nth_column(*first, mask, j));
    held_.push_back(found);
    points.masks = masks_;
    return true;
  }

  bool times_;
  std::vector<Column> masks_;
  std::vector<py::object> held_;
};

// Reads one point or vector: an array, or a tuple or list of numbers that doubles hold exactly.
inline bool read_vector(py::handle object, std::optional<PerFit>& vector) {
  if (PyArray_CheckExact(object.ptr())) {
    const Array array(object);
    const std::optional<Column> first = array.readable();
    if (!first || first->type == Type::ticks || array.ndim() != 1 || array.length(0) > 3)
      return false;
    Points row;
    row.rows = 1;
    for (; row.dims < array.length(0); ++row.dims) {
      row.coordinates[row.dims] = *first;
      row.coordinates[row.dims].data += row.dims * array.stride(0);
    }
    vector.emplace(row);
    return true;
  }
  if (!PyList_CheckExact(object.ptr()) && !PyTuple_CheckExact(object.ptr())) return false;
  const py::object items =
      owned(PySequence_Tuple(object.ptr()));  // another thread may change a list
  const Index dims = PyTuple_GET_SIZE(items.ptr());
  if (dims != 2 && dims != 3) return false;
  std::array<double, 3> values = {};
  for (Index j = 0; j < dims; ++j) {
    PyObject* item = PyTuple_GET_ITEM(items.ptr(), j);
    if (PyFloat_Check(item)) {
      values[j] = PyFloat_AS_DOUBLE(item);
      continue;
    }
    int overflow = 0;
    if (!PyLong_CheckExact(item)) return false;
    values[j] = static_cast<double>(PyLong_AsLongLongAndOverflow(item, &overflow));
    if (overflow != 0 || std::abs(values[j]) >= 0x1p53) return false;
  }
  vector = dims == 2 ? PerFit(values[0], values[1]) : PerFit(values[0], values[1], values[2]);
  return true;
}

}  // namespace fitline::bindings
