// eigh, on a stack of matrices viewed as the columns of their lower triangles.
#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace fitline::bindings {
namespace {

py::tuple eigh(const py::array& matrices, int workers) {
  const Index axes = matrices.ndim() - 2;
  const Index dims = axes >= 0 ? matrices.shape(axes) : 0;
  if (dims < 2 || dims > 3 || matrices.shape(axes + 1) != dims) {
    throw std::invalid_argument("the matrices are not 2x2 or 3x3");
  }
  std::vector<Index> shape(matrices.shape(), matrices.shape() + axes + 2);
  const std::vector<Index> strides(matrices.strides(), matrices.strides() + axes + 2);
  check_size(static_cast<double>(matrices.size()), sizeof(double));
  py::array vectors = py::array_t<double>(shape);
  py::array values = py::array_t<double>(std::span(shape).first(axes + 1));

  // The last axis of the stack serves as the rows.
  Source source;
  source.rows = axes > 0 ? shape[axes - 1] : 1;
  source.stack = std::span(shape).first(std::max<Index>(axes - 1, 0));
  Column first = column_of(matrices).value();
  first.stride = axes > 0 ? strides[axes - 1] : 0;
  first.stack_strides = strides.data();
  for (Index j = 0; j < dims; ++j) {
    for (Index k = 0; k <= j; ++k) {
      source.values[source.width] = first;
      source.values[source.width++].data += j * strides[axes] + k * strides[axes + 1];
    }
  }
  auto* value_data = data_of<double>(values);
  auto* vector_data = data_of<double>(vectors);
  call_core(5.0 * static_cast<double>(matrices.size()), workers,
            [&](Team& team) { kernels().eigh(source, team, value_data, vector_data); });
  return py::make_tuple(values, vectors);
}

}  // namespace

void bind_eigh(py::module_& module) { module.def("eigh", eigh); }

}  // namespace fitline::bindings
