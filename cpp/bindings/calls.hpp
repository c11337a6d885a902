// Calls between Python and the library: the GIL, Ctrl-C, and functions without overhead.
#pragma once

#include <span>

#include "fitline/execution.hpp"
#include "fitline/status.hpp"
#include "names.hpp"

namespace fitline::bindings {

// Lets other threads run during a long call, and signals stop it.
class GilRelease final : public Observer {
 public:
  struct Interrupted : std::exception {};  // Python's own error is set on this thread

  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() { take_back(); }

  void on_long_call() override {
    if (state_ == nullptr) state_ = PyEval_SaveThread();
  }

  void poll() override {
    take_back();
    const int outcome = PyErr_CheckSignals();
    on_long_call();
    if (outcome != 0) throw Interrupted();
  }

 private:
  void take_back() {
    if (state_ != nullptr) PyEval_RestoreThread(state_);
    state_ = nullptr;
  }

  PyThreadState* state_ = nullptr;
};

// Returns run(Execution), which must not touch Python. 0 workers means all.
template <class Run>
auto call_library(int workers, const Run& run) {
  try {
    GilRelease gil;
    return run(Execution{workers, &gil});
  } catch (const GilRelease::Interrupted&) {
    throw py::error_already_set();
  }
}

inline py::handle no_meaning_error;

// The body of a function that Python calls directly. pybind11's own dispatch takes as long as a
// fit of ten points, so the calls that must be quick go without it.
template <class Body>
PyObject* directly(const Body& body) {
  try {
    return body().release().ptr();
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const NoMeaning& error) {
    py::set_error(no_meaning_error, error.what());
  } catch (const std::invalid_argument& error) {
    py::set_error(PyExc_ValueError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    py::set_error(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// Such a function, from one that takes `closure` and then a py::handle for each argument.
template <auto Function>
struct Direct;

template <class... Handles, py::object (*Function)(py::handle, Handles...)>
struct Direct<Function> {
  static py::object make(const char* name, py::handle closure = py::none()) {
    static PyMethodDef definition = {
        name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)), METH_FASTCALL,
        nullptr};
    return owned(PyCFunction_New(&definition, closure.ptr()));
  }

 private:
  static PyObject* call(PyObject* closure, PyObject* const* arguments, Py_ssize_t count) {
    return directly([&] {
      if (count != sizeof...(Handles)) throw py::type_error("wrong number of arguments");
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return Function(closure, arguments[I]...);
      }(std::index_sequence_for<Handles...>());
    });
  }
};

}  // namespace fitline::bindings
