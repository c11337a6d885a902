// Grouping rows by label.
#include "fitline/labels.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace fitline::bindings {
namespace {

py::array to_array(const std::vector<Index>& values) {
  return py::array_t<Index>(std::ssize(values), values.data());
}

py::object runs_of(const py::array& labels, int workers) {
  const Column column = column_of_vector(labels);
  const Index rows = labels.size();
  std::optional<std::vector<Index>> starts;
  call_core(static_cast<double>(rows), workers,
            [&](Team& team) { starts = find_runs(column, rows, team); });
  return starts ? py::object(to_array(*starts)) : py::none();
}

template <class Row>
py::tuple sorted_as(const py::array& labels, std::uint64_t lowest, Index span, int workers) {
  const Column column = column_of_vector(labels);
  const Index rows = labels.size();
  py::array order = new_array<Row>({rows});
  Row* out = data_of<Row>(order);
  std::vector<Index> offsets;
  call_core(static_cast<double>(8 * rows), workers,
            [&](Team& team) { offsets = sort_rows(column, rows, lowest, span, team, out); });
  return py::make_tuple(to_array(offsets), order);
}

py::tuple sorted_rows(const py::array& labels, std::uint64_t lowest, Index span, int workers) {
  const bool narrow = labels.size() <= std::numeric_limits<std::uint32_t>::max();
  return (narrow ? sorted_as<std::uint32_t> : sorted_as<Index>)(labels, lowest, span, workers);
}

py::tuple numbered(const py::array& items) {
  const auto* data = static_cast<const std::byte*>(items.data());
  const Index rows = items.shape(0);
  const Index stride = items.strides(0);
  const Index size = items.itemsize();
  py::array codes = new_array<Index>({rows});
  auto* out = data_of<Index>(codes);
  std::vector<Index> firsts;
  call_core(static_cast<double>(20 * rows), 1,
            [&](Team& team) { firsts = number_items(data, stride, size, rows, team, out); });
  return py::make_tuple(codes, to_array(firsts));
}

}  // namespace

void bind_labels(py::module_& module) {
  module.def("find_runs", runs_of);
  module.def("sort_rows", sorted_rows);
  module.def("number_items", numbered);
}

}  // namespace fitline::bindings
