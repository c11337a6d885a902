#include "stored.hpp"

#include <structmember.h>

#include "calls.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

PyTypeObject* stored_type = nullptr;

template <py::object (*Get)(const Stored&)>
PyObject* getter(PyObject* self, void* /*closure*/) {
  return directly([&] { return Get(Stored::of(self)); });
}

py::object records_of(const Stored& self) { return self.records().object(); }

py::object shape_of(const Stored& self) {
  if (self.many == nullptr) return py::tuple();
  const Array records = self.records();
  return to_tuple(records.shape(records.ndim() - 1));
}

py::object method_of(const Stored& self) { return py::str(method_name(self.form)); }

void deallocate(PyObject* self) {
  const auto* stored = reinterpret_cast<Stored*>(self);
  for (PyObject* member : {stored->many, stored->keys, stored->description}) Py_XDECREF(member);
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

void check_shape(const Form& form, const Array& array) {
  const std::optional<Column> first = array.readable();
  if (!first || first->type != Type::f64 || first->swapped || array.ndim() == 0 ||
      array.length(array.ndim() - 1) != form.columns()) {
    throw py::value_error("the records do not have the fits' form");
  }
}

}  // namespace

Stored& Stored::blank(py::handle object) {
  if (PyObject_TypeCheck(object.ptr(), stored_type) == 0) throw py::type_error("not a result");
  return *reinterpret_cast<Stored*>(object.ptr());
}

Stored& Stored::of(py::handle object) {
  Stored& stored = blank(object);
  if (stored.form.dims == 0) throw py::value_error("this result holds no fit");
  return stored;
}

Array Stored::records() const {
  if (many != nullptr) {
    Array array{py::handle(many)};
    check_shape(form, array);  // even a read-only array can be reshaped in place
    return array;
  }
  Array array = Array::empty<double>({form.columns()});
  std::copy_n(one.begin(), form.columns(), array.unchecked<double>());
  array.freeze();
  return array;
}

void Stored::hold(const Form& new_form, const Array& array) {
  check_shape(new_form, array);
  form = new_form;
  array.freeze();
  for (int column = 0; array.ndim() == 1 && column < form.columns(); ++column)
    std::memcpy(&one[column], array.bytes() + column * array.stride(0), sizeof(double));
  Py_XSETREF(many, array.ndim() == 1 ? nullptr : Py_NewRef(array.object().ptr()));
}

py::object new_result(py::handle type) {
  auto* raw = reinterpret_cast<PyTypeObject*>(type.ptr());
  if (!PyType_Check(type.ptr()) || PyType_IsSubtype(raw, stored_type) == 0)
    throw py::type_error("not a result type");
  return owned(raw->tp_alloc(raw, 0));
}

py::object new_result(py::handle type, const Result& fit) {
  py::object result = new_result(type);
  auto* stored = reinterpret_cast<Stored*>(result.ptr());
  stored->form = fit.form();
  std::ranges::copy(fit.record(), stored->one.begin());
  return result;
}

py::object new_result(py::handle type, Records records, const Shape& shape) {
  auto owner = std::make_unique<Records>(std::move(records));
  const RecordsView view = owner->view();
  Shape lengths = shape;
  lengths.push_back(view.form.columns());
  Shape strides(lengths.size(), view.column_stride);
  Index fits = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; fits *= shape[axis])
    strides[axis] = fits * view.first.stride;
  if (fits != view.size) throw py::value_error("the fits do not have the shape that was expected");
  py::object result = new_result(type);
  Stored::blank(result).hold(
      view.form, Array::over(view.first, lengths, strides, capsule_of(std::move(owner))));
  return result;
}

void bind_stored(py::module_& module) {
  static std::array<PyGetSetDef, 4> properties = {{
      {"_records", getter<records_of>, nullptr, nullptr, nullptr},
      {"_shape", getter<shape_of>, nullptr, "The shape of the fits: () for one.", nullptr},
      {"_method", getter<method_of>, nullptr, "The method that fitted the line.", nullptr},
  }};
  static std::array<PyMemberDef, 4> members = {{
      {"_keys", T_OBJECT, offsetof(Stored, keys), 0, nullptr},
      {"_description", T_OBJECT, offsetof(Stored, description), 0, nullptr},
      {"_dims", T_INT, offsetof(Stored, form) + offsetof(Form, dims), READONLY, nullptr},
  }};
  std::array<PyType_Slot, 4> slots = {{{Py_tp_getset, properties.data()},
                                       {Py_tp_members, members.data()},
                                       {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)}}};
  PyType_Spec spec = {"fitline._core.Stored", sizeof(Stored), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  const py::handle type = owned(PyType_FromSpec(&spec)).release();
  stored_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  module.attr("Stored") = type;

  // A result of the same type and form as `like`, with other records.
  module.def("with_records", [](py::handle like, py::handle records) {
    py::object result = new_result(py::type::handle_of(like));
    Stored::blank(result).hold(Stored::of(like).form, Array(records));
    return result;
  });
}

}  // namespace fitline::bindings
