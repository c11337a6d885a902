// Fields and enums cross between the languages by name.
#pragma once

#include <pybind11/pybind11.h>

#include <atomic>
#include <cctype>
#include <string>

#include "fitline/enums.hpp"

namespace fitline::bindings {

namespace py = pybind11;

// Takes the new reference that a function of Python's C API returned, or passes on its error.
inline py::object owned(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

template <std::size_t N>
struct FieldName {
  constexpr FieldName(const char (&name)[N]) { std::copy_n(name, N, text); }
  char text[N];
};

// As object.attr(Name), which would build the string anew each time.
template <FieldName Name>
py::object field(py::handle object) {
  // A static's own lock could deadlock with Python's. Threads that race here get the same string.
  static constinit std::atomic<PyObject*> name = nullptr;
  if (name == nullptr) name = owned(PyUnicode_InternFromString(Name.text)).release().ptr();
  return owned(PyObject_GetAttr(object.ptr(), name));
}

// Exports an IntEnum, whose members are in capitals if it is `shown` to users.
template <class Enum>
py::object export_enum(py::module_& module, const char* name, bool shown = false) {
  std::string members(member_list(Enum{}));
  for (char& letter : members) letter = shown ? static_cast<char>(std::toupper(letter)) : letter;
  py::object type = py::module_::import("enum").attr("IntEnum")(
      name, members, py::arg("start") = 0, py::arg("module") = shown ? "fitline" : "fitline._core");
  module.attr(name) = type;
  return type;
}

// From a member of the exported enum.
template <class Enum>
Enum member(py::handle object) {
  const long number = PyLong_AsLong(object.ptr());
  if (number == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (number < 0 || number >= kMemberCount<Enum>) throw py::value_error("there is no such member");
  return static_cast<Enum>(number);
}

}  // namespace fitline::bindings
