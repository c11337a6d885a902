// NumPy arrays as the core's views, and new arrays for its results.
#pragma once

#include <pybind11/numpy.h>

#include <optional>
#include <vector>

#include "kernels/kernels.hpp"

namespace fitline::bindings {

namespace py = pybind11;

// The array's first element and type, with no strides yet. None if the core cannot read the type.
std::optional<Column> column_of(const py::array& array);

// A one-dimensional array.
Column column_of_vector(const py::array& array);

template <class T>
const T* contiguous(const py::handle& object, Index size) {
  if (!py::array_t<T, py::array::c_style>::check_(object) ||
      py::reinterpret_borrow<py::array>(object).size() != size) {
    throw std::invalid_argument("an array has the wrong type, size or layout");
  }
  return static_cast<const T*>(py::reinterpret_borrow<py::array>(object).data());
}

// Python's `Data` tuple, which must outlive this.
class Input {
 public:
  explicit Input(const py::tuple& data);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  // The first `axes` axes of an array, broadcast to the stack and the rows.
  Column broadcast(const py::array& array, Index axes, bool has_rows = true);

  [[nodiscard]] double total_rows() const {
    return static_cast<double>(source.sets()) * static_cast<double>(source.rows);
  }

  Source source;

 private:
  std::vector<Index> shape_;
  std::vector<std::vector<Index>> stack_strides_;
  std::vector<Column> masks_;
  std::array<const char*, Source::kMaxWidth> names_ = {};
};

// From Python's (method, error ratio, ticks, jackknife).
inline RegressionOptions regression_options(const py::tuple& settings) {
  return {static_cast<Method>(settings[0].cast<int>()), settings[1].cast<double>(),
          settings[2].cast<double>(), settings[3].cast<bool>()};
}

// Raises MemoryError where `count` items of `size` bytes could not even be counted.
void check_size(double count, Index size);

// An uninitialised C-ordered array. pybind11's own constructor makes two vectors on the way, which
// a fit of ten points would notice.
template <class T>
py::array new_array(std::initializer_list<py::ssize_t> shape) {
  const auto& api = py::detail::npy_api::get();
  PyObject* array = api.PyArray_NewFromDescr_(api.PyArray_Type_, py::dtype::of<T>().release().ptr(),
                                              static_cast<int>(shape.size()), shape.begin(),
                                              nullptr, nullptr, 0, nullptr);
  if (array == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::array>(array);
}

template <class T>
T* data_of(py::array& array) {
  return static_cast<T*>(array.mutable_data());
}

inline void freeze(const py::array& array) {
  py::detail::array_proxy(array.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
}

// Calls run(team), without the GIL unless `work` (in summed points) is tiny. 0 workers means all.
template <class Run>
void call_core(double work, int workers, const Run& run) {
  if (work <= 8192) {
    Team alone;
    run(alone);
    return;
  }
  const auto check_signals = [] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  Team team(workers > 0 ? workers : available_workers(), check_signals);
  const py::gil_scoped_release released;
  run(team);
}

}  // namespace fitline::bindings
