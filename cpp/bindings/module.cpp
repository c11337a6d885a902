// fitline._core. Its signatures are in python/fitline/_core.pyi.
#include <pybind11/stl.h>

#include "bindings/topics.hpp"
#include "kernels/kernels.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace fitline;
  module.attr("INSTRUCTION_SET") = kernels().name;
  module.attr("SUPPORTED_INSTRUCTION_SETS") = supported_instruction_sets();
  module.attr("COMPILER") = __VERSION__;
  module.def("available_workers", available_workers);
  bindings::bind_stored(module);
  bindings::bind_fits(module);
  bindings::bind_small_calls(module);
  bindings::bind_evaluate(module);
  bindings::bind_eigh(module);
  bindings::bind_labels(module);
}
