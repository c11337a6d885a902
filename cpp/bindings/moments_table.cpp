// The library's MomentsTable, with the array that holds its rows. It never changes.
#include "calls.hpp"
#include "fitline/moments.hpp"
#include "request.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

struct Table {
  Array rows;
  MomentsTable view;
};

// For write(out, Execution) -> MomentsTable.
template <class Write>
Table new_table(int dims, Index size, int workers, const Write& write) {
  const Array rows = Array::empty<double>({size, MomentsTable::width(dims)});
  const std::span<double> out = rows.values<double>();
  Table table{rows,
              call_library(workers, [&](Execution execution) { return write(out, execution); })};
  rows.freeze();
  return table;
}

Table measure_table(py::handle prepared, Index size) {
  const Request request(prepared);
  return new_table(request.input.points.dims, size, request.workers,
                   [&](std::span<double> out, Execution execution) {
                     return MomentsTable::measure(request.input.points, request.selection, out,
                                                  execution);
                   });
}

Table table_sum(const Table& a, const Table& b, Index size, py::handle own_places,
                py::handle other_places) {
  const auto places = [](py::handle given) {
    return given.is_none() ? std::span<const Index>() : Array(given).values<const Index>();
  };
  const std::span<const Index> of_a = places(own_places);
  const std::span<const Index> of_b = places(other_places);
  return new_table(a.view.dims(), size, 1, [&](std::span<double> out, Execution execution) {
    return MomentsTable::sum(a.view, of_a, b.view, of_b, out, execution);
  });
}

py::object counts_of(const Table& table) {
  const Array counts = Array::empty<Index>({table.view.size()});
  for (Index set = 0; set < table.view.size(); ++set)
    counts.unchecked<Index>()[set] = table.view.count(set);
  return counts.object();
}

py::object centroids_of(const Table& table, double tick, double per) {
  const int dims = table.view.dims();
  const Array centres = Array::empty<double>({table.view.size(), dims});
  for (Index set = 0; set < table.view.size(); ++set)
    std::copy_n(table.view.centroid(set, {.tick = tick, .per = per}).begin(), dims,
                centres.unchecked<double>() + set * dims);
  return centres.object();
}

py::object fit_table(const Table& table, py::handle type, py::handle pins, py::handle shape) {
  LineOptions options = line_options(pins);
  return new_result(type,
                    call_library(0,
                                 [&](Execution execution) {
                                   options.execution = execution;
                                   return table.view.fit(options);
                                 }),
                    shape_from(shape));
}

py::object regress_table(const Table& table, py::handle type, py::handle pins, py::handle shape,
                         py::handle model) {
  RegressionOptions options{model_from(model), line_options(pins).through};
  return new_result(type,
                    call_library(0,
                                 [&](Execution execution) {
                                   options.execution = execution;
                                   return table.view.regress(options);
                                 }),
                    shape_from(shape));
}

}  // namespace

void bind_moments_table(py::module_& module) {
  using py::literals::operator""_a;
  py::class_<Table>(module, "MomentsTable", py::is_final())
      .def(py::init([](int dims, py::handle rows, bool weighted) {
             return Table{Array(rows), {dims, Array(rows).values<const double>(), weighted}};
           }),
           "dims"_a, "rows"_a, "weighted"_a)
      .def_property_readonly("dims", [](const Table& table) { return table.view.dims(); })
      .def_property_readonly("weighted", [](const Table& table) { return table.view.weighted(); })
      .def_property_readonly("rows", [](const Table& table) { return table.rows.object(); })
      .def("plus", table_sum, "other"_a, "size"_a, "own_places"_a, "other_places"_a)
      .def("counts", counts_of)
      .def("centroids", centroids_of, py::kw_only(), "tick"_a, "per"_a)
      .def("fit", fit_table)
      .def("regress", regress_table);
  module.def("measure_table", measure_table);
}

}  // namespace fitline::bindings
