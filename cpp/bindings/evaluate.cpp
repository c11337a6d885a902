// The per-point methods of results.
#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace fitline::bindings {
namespace {

// Returns a flat array. Without `owners`, the leading axes of `records` broadcast over the stack.
py::array evaluate(int query_code, const py::array& records, int dims, const py::tuple& data,
                   const py::object& owners, const std::array<double, 3>& ticks, int workers) {
  const auto query = static_cast<Query>(query_code);
  Input input(data);
  const Source& source = input.source;
  const Index last_axis = records.ndim() - 1;
  const bool grouped = !owners.is_none();
  if (source.width != query_inputs(query, dims) ||
      (grouped && (last_axis != 1 || !source.stack.empty()))) {
    throw std::invalid_argument("the points do not suit the fits");
  }
  Column first = grouped ? column_of(records).value() : input.broadcast(records, last_axis, false);
  if (grouped) first.stride = records.strides(0);
  const Index fits = grouped ? records.shape(0) : source.sets();

  const Index rows = query == Query::endpoints ? 2 * fits : source.sets() * source.rows;
  check_size(static_cast<double>(rows), 24);
  py::array result = new_array<double>({rows * query_outputs(query, dims)});
  const Evaluation evaluation{.query = query,
                              .points = source,
                              .dims = dims,
                              .records = first,
                              .column_stride = records.strides(last_axis),
                              .columns = static_cast<int>(records.shape(last_axis)),
                              .owners = grouped ? contiguous<Index>(owners, source.rows) : nullptr,
                              .fits = fits,
                              .fit_tick = ticks[0],
                              .point_tick = ticks[1],
                              .per = ticks[2],
                              .out = data_of<double>(result)};
  call_core(input.total_rows(), workers, [&](Team& team) { kernels().evaluate(evaluation, team); });
  return result;
}

}  // namespace

void bind_evaluate(py::module_& module) { module.def("evaluate", evaluate); }

}  // namespace fitline::bindings
