// Grouping rows by label.
#include "fitline/labels.hpp"

#include <pybind11/stl.h>

#include "arrays.hpp"
#include "arrow_text.hpp"
#include "calls.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

using py::literals::operator""_a;

py::object to_array(const std::vector<Index>& values) {
  const Array array = Array::empty<Index>({std::ssize(values)});
  std::ranges::copy(values, array.unchecked<Index>());
  return array.object();
}

// None for labels that are too sparse. `order` is None for rows that are in order already.
py::object group_integers(py::handle object, int workers) {
  const Array labels(object);
  const Column column = labels.column();
  const std::array<Index, 1> rows = {labels.length(0)};
  const std::optional<Groups> groups =
      call_library(workers, [&](Execution execution) { return group(column, rows[0], execution); });
  if (!groups) return py::none();
  py::object order = py::none();
  if (groups->order) {
    auto owner = std::make_unique<std::shared_ptr<void>>(groups->order_memory);
    order = Array::over(groups->order, rows, {}, capsule_of(std::move(owner))).object();
  }
  return py::dict("keys"_a = to_array(groups->keys), "offsets"_a = to_array(groups->offsets),
                  "order"_a = order);
}

py::object keys_if_interleaved(py::handle object, int workers) {
  const Array labels(object);
  const Column column = labels.column();
  const Index rows = labels.length(0);
  const auto keys = call_library(
      workers, [&](Execution execution) { return interleaved_keys(column, rows, execution); });
  return keys ? to_array(*keys) : py::none();
}

py::dict numbered(py::handle object, int workers) {
  const Array items(object);
  if (items.ndim() != 1) throw py::value_error("the labels are not one-dimensional");
  const std::byte* data = items.bytes();
  const Index stride = items.stride(0);
  const Index size = items.item_size();
  const Array codes = Array::empty<Code>({items.length(0)});
  const std::span<Code> out = codes.values<Code>();
  const std::vector<Index> firsts = call_library(workers, [&](Execution execution) {
    return number_items(data, stride, size, out, execution);
  });
  return py::dict("codes"_a = codes.object(), "firsts"_a = to_array(firsts));
}

// None for an Arrow column of any other type.
py::object numbered_texts(py::handle column, int workers) {
  const ArrowText text(column);
  if (!text.is_text()) return py::none();
  const Array codes = Array::empty<Code>({text.rows()});
  const std::span<Code> out = codes.values<Code>();
  const std::vector<std::string_view> names = call_library(
      workers, [&](Execution execution) { return number_texts(std::cref(text), out, execution); });
  return py::make_tuple(codes.object(), names);
}

}  // namespace

void bind_labels(py::module_& module) {
  module.def("group_integers", group_integers);
  module.def("interleaved_keys", keys_if_interleaved);
  module.def("number_items", numbered);
  module.def("number_texts", numbered_texts);
}

}  // namespace fitline::bindings
