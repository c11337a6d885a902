#pragma once

#include <pybind11/pybind11.h>

namespace fitline::bindings {

void bind_stored(pybind11::module_& module);
void bind_fits(pybind11::module_& module);
void bind_small_calls(pybind11::module_& module);
void bind_evaluate(pybind11::module_& module);
void bind_eigh(pybind11::module_& module);
void bind_labels(pybind11::module_& module);

}  // namespace fitline::bindings
