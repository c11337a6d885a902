// The per-point methods of results.
#include "calls.hpp"
#include "request.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// Returns an answer, or a row of one, for each row of the data. For endpoints, two for each fit.
// Without `owners`, the fits and their quantiles broadcast over the stack.
py::object answer_query(py::handle result, py::handle query_member, py::handle data,
                        py::handle owners, py::handle quantile, double tick, int workers,
                        double replicates) {
  const auto query = member<Query>(query_member);
  const HeldRecords fits(result);
  Input input(data);
  const bool grouped = !owners.is_none();
  Grid groups(fits.shape());
  const RecordsView records = grouped ? fits.by_row(groups) : fits.by_set(input.grid);
  QueryOptions options{.tick = tick, .replicates = replicates};
  if (grouped) options.owners = Array(owners).values<const Index>();
  if (!quantile.is_none()) {
    const Array array(quantile);
    options.quantile =
        grouped ? groups.by_row(array, array.ndim()) : input.grid.by_set(array, array.ndim());
  }

  Shape shape(input.points.stack.begin(), input.points.stack.end());
  if (query == Query::endpoints && grouped) shape = fits.shape();
  shape.push_back(query == Query::endpoints ? 2 : input.points.rows);
  if (const int size = answer_size(query, fits.form.dims); size > 1) shape.push_back(size);
  const Array answers = Array::empty<double>(shape);
  const std::span<double> out = answers.values<double>();
  call_library(workers, [&](Execution execution) {
    options.execution = execution;
    answer(query, records, input.points, out, options);
  });
  return answers.object();
}

}  // namespace

void bind_queries(py::module_& module) {
  using py::literals::operator""_a;
  export_enum<Query>(module, "Query");
  module.def("answer", answer_query, "result"_a, "query"_a, "data"_a, py::kw_only(), "owners"_a,
             "quantile"_a, "tick"_a, "workers"_a, "replicates"_a);
}

}  // namespace fitline::bindings
