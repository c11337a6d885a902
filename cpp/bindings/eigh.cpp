#include "fitline/eigh.hpp"

#include "arrays.hpp"
#include "calls.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// Returns (values, vectors), as numpy.linalg.eigh does.
py::object decompose(py::handle /*closure*/, py::handle object, py::handle workers) {
  const Array array(object);
  const int axes = array.ndim() - 2;
  if (axes < 0 || array.length(axes) != array.length(axes + 1) || array.length(axes) > 3)
    throw py::value_error("the matrices are not 2x2 or 3x3");
  Grid grid(array.shape(axes));
  const Matrices matrices{.dims = static_cast<int>(array.length(axes)),
                          .first = grid.by_row(array, axes),
                          .row_stride = array.stride(axes),
                          .column_stride = array.stride(axes + 1),
                          .size = grid.rows(),
                          .stack = grid.stack()};
  const Array values = Array::empty<double>(array.shape(axes + 1));
  const Array vectors = Array::empty<double>(array.shape(axes + 2));
  const std::span<double> value_data = values.values<double>();
  const std::span<double> vector_data = vectors.values<double>();
  call_library(workers.cast<int>(),
               [&](Execution execution) { eigh(matrices, value_data, vector_data, execution); });
  return py::make_tuple(values.object(), vectors.object());
}

}  // namespace

void bind_eigh(py::module_& module) { module.attr("eigh") = Direct<decompose>::make("eigh"); }

}  // namespace fitline::bindings
