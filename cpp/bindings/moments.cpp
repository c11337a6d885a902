// The library's Moments, as a value that never changes.
#include "fitline/moments.hpp"

#include <pybind11/stl.h>

#include "calls.hpp"
#include "request.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

Moments measure(py::handle data, int workers) {
  const Input input(data);
  return call_library(workers,
                      [&](Execution execution) { return Moments(input.points, execution); });
}

py::object centroid_of(const Moments& moments, double tick, double per) {
  const Array array = Array::empty<double>({moments.dims()});
  std::copy_n(moments.centroid({.tick = tick, .per = per}).begin(), moments.dims(),
              array.unchecked<double>());
  return array.object();
}

py::object q_of(const Moments& moments) {
  const int dims = moments.dims();
  const Matrix q = moments.q();
  const Array array = Array::empty<double>({dims, dims});
  for (int i = 0; i < dims * dims; ++i) array.unchecked<double>()[i] = q[i / dims][i % dims];
  return array.object();
}

}  // namespace

void bind_moments(py::module_& module) {
  py::class_<Moments>(module, "Moments", py::is_final())
      .def(py::init(&Moments::restore), py::arg("dims"), py::arg("parts"), py::arg("weighted"))
      .def_property_readonly("weighted", &Moments::weighted)
      .def_property_readonly("dims", &Moments::dims)
      .def_property_readonly("count", &Moments::count)
      .def("plus", [](const Moments& a, const Moments& b) { return a + b; })
      .def("save", &Moments::save)
      .def("centroid", centroid_of, py::kw_only(), py::arg("tick"), py::arg("per"))
      .def("q", q_of)
      .def("fit", [](const Moments& moments, py::handle type,
                     py::handle pins) { return new_result(type, moments.fit(line_options(pins))); })
      .def("regress", [](const Moments& moments, py::handle type, py::handle pins,
                         py::handle model) {
        return new_result(type, moments.regress({model_from(model), line_options(pins).through}));
      });
  module.def("measure", measure);
}

}  // namespace fitline::bindings
