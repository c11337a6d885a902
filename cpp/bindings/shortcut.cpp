// `Shortcut`: a public function that tries its fast route before any Python runs. Python's own
// binding of a dozen keywords takes a third of the time of a small fit.
#include <array>

#include "calls.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

constexpr Py_ssize_t kMostArguments = 12;

struct Shortcut {
  PyObject head;
  vectorcallfunc call;
  PyObject* attributes;  // those of `general`, from functools.update_wrapper
  PyObject* general;
  PyObject* fast;      // takes all its arguments by position, and gives None to decline
  PyObject* defaults;  // of those arguments
  PyObject* keywords;  // the interned names of the last of them
};

// Returns false for a call with any argument that the fast route lacks.
bool bind_arguments(const Shortcut& self, PyObject* const* given, Py_ssize_t count, PyObject* names,
                    PyObject** bound) {
  const Py_ssize_t total = PyTuple_GET_SIZE(self.defaults);
  const Py_ssize_t positional = total - PyTuple_GET_SIZE(self.keywords);
  if (count > positional) return false;
  for (Py_ssize_t i = 0; i < total; ++i)
    bound[i] = i < count ? given[i] : PyTuple_GET_ITEM(self.defaults, i);
  for (Py_ssize_t k = 0; names != nullptr && k < PyTuple_GET_SIZE(names); ++k) {
    Py_ssize_t i = positional;
    while (i < total &&
           PyTuple_GET_ITEM(self.keywords, i - positional) != PyTuple_GET_ITEM(names, k))
      ++i;
    if (i == total) return false;
    bound[i] = given[count + k];
  }
  return true;
}

PyObject* call_shortcut(PyObject* object, PyObject* const* given, std::size_t flags,
                        PyObject* names) {
  const auto& self = *reinterpret_cast<Shortcut*>(object);
  std::array<PyObject*, kMostArguments> bound;
  if (bind_arguments(self, given, PyVectorcall_NARGS(flags), names, bound.data())) {
    PyObject* result =
        PyObject_Vectorcall(self.fast, bound.data(), PyTuple_GET_SIZE(self.defaults), nullptr);
    if (result != Py_None) return result;
    Py_DECREF(result);
  }
  return PyObject_Vectorcall(self.general, given, flags, names);
}

// As a descriptor, it is a routine to `help` and `inspect`. Like a built-in, it binds to nothing.
PyObject* itself(PyObject* self, PyObject* /*instance*/, PyObject* /*type*/) {
  return Py_NewRef(self);
}

PyObject* pickled_name(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

PyObject* shown(PyObject* self) {
  return PyObject_Repr(reinterpret_cast<Shortcut*>(self)->general);
}

}  // namespace

void bind_shortcut(py::module_& module) {
  static std::array<PyMemberDef, 3> members = {{
      {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(Shortcut, call), Py_READONLY, nullptr},
      {"__dictoffset__", Py_T_PYSSIZET, offsetof(Shortcut, attributes), Py_READONLY, nullptr},
  }};
  static std::array<PyGetSetDef, 2> properties = {
      {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}}};
  static std::array<PyMethodDef, 2> methods = {
      {{"__reduce__", pickled_name, METH_NOARGS, nullptr}}};
  std::array<PyType_Slot, 7> slots = {{{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                       {Py_tp_descr_get, reinterpret_cast<void*>(itself)},
                                       {Py_tp_repr, reinterpret_cast<void*>(shown)},
                                       {Py_tp_members, members.data()},
                                       {Py_tp_getset, properties.data()},
                                       {Py_tp_methods, methods.data()}}};
  PyType_Spec spec = {
      "fitline._core.Shortcut", sizeof(Shortcut), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION,
      slots.data()};
  auto* type = reinterpret_cast<PyTypeObject*>(owned(PyType_FromSpec(&spec)).release().ptr());

  // Each lasts as long as its module, so none gives up its references.
  module.def("shortcut",
             [type](py::object general, py::object fast, py::tuple defaults, py::tuple keywords) {
               if (defaults.size() > kMostArguments || keywords.size() > defaults.size())
                 throw py::value_error("the fast route has too many arguments");
               py::object made = owned(type->tp_alloc(type, 0));
               auto& self = *reinterpret_cast<Shortcut*>(made.ptr());
               self.call = call_shortcut;
               self.general = general.release().ptr();
               self.fast = fast.release().ptr();
               self.defaults = defaults.release().ptr();
               self.keywords = keywords.release().ptr();
               return made;
             });
}

}  // namespace fitline::bindings
