// fitline._core. Its signatures are in python/fitline/_core.pyi.
#define FITLINE_IMPORTS_NUMPY

#include <pybind11/stl.h>

#include "arrays.hpp"
#include "calls.hpp"
#include "topics.hpp"

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace fitline;
  using namespace fitline::bindings;
  if (PyArray_ImportNumPyAPI() != 0) throw py::error_already_set();
  module.attr("INSTRUCTION_SET") = instruction_set();
  module.attr("SUPPORTED_INSTRUCTION_SETS") = supported_instruction_sets();
  module.attr("COMPILER") = __VERSION__;
  module.def("available_workers", available_workers);
  // As an AttributeError too, it lets `hasattr` ask whether a fit has a figure.
  const py::tuple bases =
      py::make_tuple(py::handle(PyExc_ValueError), py::handle(PyExc_AttributeError));
  no_meaning_error =
      py::register_local_exception<NoMeaning>(module, "NoMeaningError", bases).inc_ref();
  bind_stored(module);
  bind_storage(module);
  bind_figures(module);
  bind_queries(module);
  bind_fits(module);
  bind_finding(module);
  bind_small_calls(module);
  bind_shortcut(module);
  bind_moments(module);
  bind_moments_table(module);
  bind_eigh(module);
  bind_labels(module);
  bind_compat_opencv(module);
  bind_c_api(module);
}
