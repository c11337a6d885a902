// Grouping rows by label.
#include "selections/labels.hpp"

#include "bindings/arrays.hpp"
#include "bindings/topics.hpp"

namespace fitline::bindings {
namespace {

py::array to_array(const std::vector<Index>& values) {
  py::array array = new_array<Index>({std::ssize(values)});
  std::ranges::copy(values, data_of<Index>(array));
  return array;
}

// The keys, the offsets, and the order (None for rows that are in order already). None for labels
// that are too sparse.
template <class Row>
py::object groups_as(const py::array& labels, int workers) {
  const Column column = column_of_vector(labels);
  const Index rows = labels.size();
  std::optional<Groups> groups;
  call_core(static_cast<double>(rows), workers,
            [&](Team& team) { groups = find_runs(column, rows, team); });
  py::object order = py::none();
  if (!groups) {
    py::array array = new_array<Row>({rows});
    Row* out = data_of<Row>(array);
    order = std::move(array);
    call_core(static_cast<double>(4 * rows), workers,
              [&](Team& team) { groups = sort_rows(column, rows, team, out); });
  }
  if (!groups) return py::none();
  return py::make_tuple(to_array(groups->keys), to_array(groups->offsets), order);
}

py::object groups_of(const py::array& labels, int workers) {
  const bool narrow = labels.size() <= std::numeric_limits<std::uint32_t>::max();
  return (narrow ? groups_as<std::uint32_t> : groups_as<Index>)(labels, workers);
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
  module.def("group_integers", groups_of);
  module.def("number_items", numbered);
}

}  // namespace fitline::bindings
