// `Stored`, the base class of every result.
//
// A small fit's record lives in the object itself, and becomes an array only when Python asks for
// `_records`. It is a plain CPython type, because making a pybind11 instance takes as long as
// fitting ten points.
#pragma once

#include "bindings/arrays.hpp"

namespace fitline::bindings {

struct Stored {
  PyObject head;
  PyObject* records;  // an array, or null while `record` serves
  PyObject* keys;
  PyObject* model;
  int columns;
  std::array<double, std::max<int>(LineColumns(3).end, RegressionColumns::kFull)> record;

  static Stored& of(py::handle object) { return *reinterpret_cast<Stored*>(object.ptr()); }
};

// Throws unless `type` derives from Stored.
void check_result_type(const py::type& type);

inline py::object new_result(const py::type& type) {
  auto* raw = reinterpret_cast<PyTypeObject*>(type.ptr());
  auto result = py::reinterpret_steal<py::object>(raw->tp_alloc(raw, 0));
  if (!result) throw py::error_already_set();
  return result;
}

}  // namespace fitline::bindings
