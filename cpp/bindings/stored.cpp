#include "bindings/stored.hpp"

#include <structmember.h>

#include "bindings/topics.hpp"

namespace fitline::bindings {
namespace {

py::handle stored_type;

template <py::object (*Get)(Stored&)>
PyObject* getter(PyObject* self, void* /*closure*/) {
  try {
    return Get(Stored::of(self)).release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
    return nullptr;
  }
}

py::object frozen_copy(const double* values, int count) {
  py::array array = new_array<double>({count});
  std::copy_n(values, count, data_of<double>(array));
  freeze(array);
  return array;
}

py::object records_of(Stored& self) {
  if (self.records == nullptr)
    self.records = frozen_copy(self.record.data(), self.columns).release().ptr();
  return py::reinterpret_borrow<py::object>(self.records);
}

int set_records(PyObject* self, PyObject* value, void* /*closure*/) {
  Py_XSETREF(Stored::of(self).records, Py_XNewRef(value));
  Stored::of(self).columns = 0;
  return 0;
}

py::object direction_of(Stored& self) {
  const auto dims_for = [](Index columns) { return columns >= LineColumns(3).point ? 3 : 2; };
  if (self.columns > 0) return frozen_copy(&self.record[1], dims_for(self.columns));
  const py::array records = records_of(self);
  return records[py::make_tuple(py::ellipsis(),
                                py::slice(1, 1 + dims_for(records.shape(records.ndim() - 1)), 1))];
}

py::object slope_of(Stored& self) {
  if (self.columns > 0) return py::float_(self.record[RegressionColumns::kSlope]);
  const py::array records = records_of(self);
  const py::object slope = records[py::make_tuple(py::ellipsis(), int{RegressionColumns::kSlope})];
  return records.ndim() == 1 ? py::float_(slope) : slope;
}

void deallocate(PyObject* self) {
  const Stored& stored = Stored::of(self);
  for (PyObject* member : {stored.records, stored.keys, stored.model}) Py_XDECREF(member);
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

}  // namespace

void check_result_type(const py::type& type) {
  if (PyObject_IsSubclass(type.ptr(), stored_type.ptr()) != 1)
    throw py::type_error("not a result type");
}

void bind_stored(py::module_& module) {
  static std::array<PyGetSetDef, 4> properties = {{
      {"_records", getter<records_of>, set_records, nullptr, nullptr},
      {"_direction", getter<direction_of>, nullptr,
       "A unit vector along the line. Its largest component is positive, unless `toward` says.",
       nullptr},
      {"_slope", getter<slope_of>, nullptr,
       "The slope of y = slope·x + intercept. With times as x, it is per `per`.", nullptr},
  }};
  static std::array<PyMemberDef, 3> members = {{
      {"_keys", T_OBJECT, offsetof(Stored, keys), 0, nullptr},
      {"_model", T_OBJECT, offsetof(Stored, model), 0, nullptr},
  }};
  std::array<PyType_Slot, 4> slots = {{{Py_tp_getset, properties.data()},
                                       {Py_tp_members, members.data()},
                                       {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)}}};
  PyType_Spec spec = {"fitline._core.Stored", sizeof(Stored), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  stored_type = PyType_FromSpec(&spec);
  if (!stored_type) throw py::error_already_set();
  module.attr("Stored") = stored_type;
}

}  // namespace fitline::bindings
