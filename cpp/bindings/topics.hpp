#pragma once

#include <pybind11/pybind11.h>

namespace fitline::bindings {

void bind_stored(pybind11::module_& module);
void bind_storage(pybind11::module_& module);
void bind_figures(pybind11::module_& module);
void bind_queries(pybind11::module_& module);
void bind_fits(pybind11::module_& module);
void bind_finding(pybind11::module_& module);
void bind_small_calls(pybind11::module_& module);
void bind_shortcut(pybind11::module_& module);
void bind_moments(pybind11::module_& module);
void bind_moments_table(pybind11::module_& module);
void bind_c_api(pybind11::module_& module);
void bind_eigh(pybind11::module_& module);
void bind_labels(pybind11::module_& module);
void bind_compat_opencv(pybind11::module_& module);

}  // namespace fitline::bindings
