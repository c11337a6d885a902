// The C interface for other extensions, and what Numba needs to call it and to cross to Python.
#include "calls.hpp"
#include "fitline/c_values.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// These two need the GIL.
PyObject* box_result(PyObject* type, const fitline_result* result) {
  return directly([&] { return new_result(type, from_c(*result)); });
}

PyObject* box_moments(const fitline_moments* moments) {
  return directly([&] { return py::cast(moments->copy()); });
}

// For Numba's memory manager, which holds a pointer to the moments.
void release_moments(fitline_moments** held, std::size_t /*size*/, void* /*information*/) {
  fitline_get_api()->moments_free(*held);
}

}  // namespace

void bind_c_api(py::module_& module) {
  const fitline_api& api = *fitline_get_api();
  module.attr("C_API") = py::capsule(&api, "fitline._core.C_API");
  module.attr("C_RESULT_DOUBLES") = std::size(fitline_result().opaque);
  py::class_<fitline_moments>(module, "SharedMoments", py::is_final())
      .def(py::init())
      .def("copy", &fitline_moments::copy)
      .def("add", &fitline_moments::add)
      .def("address", [](const fitline_moments& moments) {
        return reinterpret_cast<std::uintptr_t>(&moments);
      });

  const py::dict addresses;
  const auto list = [&](const char* name, auto* function) {
    addresses[name] = reinterpret_cast<std::uintptr_t>(function);
  };
  list("fit", api.fit);
  list("regress", api.regress);
  list("get", api.get);
  list("moments_new", api.moments_new);
  list("moments_update", api.moments_update);
  list("moments_add", api.moments_add);
  list("moments_count", api.moments_count);
  list("moments_dims", api.moments_dims);
  list("moments_centroid", api.moments_centroid);
  list("moments_fit", api.moments_fit);
  list("moments_regress", api.moments_regress);
  list("box_result", box_result);
  list("box_moments", box_moments);
  list("release_moments", release_moments);
  module.attr("C_ADDRESSES") = addresses;
}

}  // namespace fitline::bindings
