// The searches for lines. Each returns the lines, their rows' labels, their ends and their sets.
#include "fitline/finding.hpp"

#include "calls.hpp"
#include "request.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// For search(points, labels, selection, options).
template <class Search>
py::object search_request(py::handle type, py::handle prepared, const Search& search) {
  Request request(prepared);
  const Points& points = request.input.points;
  Shape rows(points.stack.begin(), points.stack.end());
  rows.push_back(points.rows);
  const Array labels = Array::empty<Index>(rows);
  const std::span<Index> out = labels.values<Index>();
  FoundLines lines = call_library(request.workers, [&](Execution execution) {
    request.options.execution = execution;
    return search(points, out, request.selection, request.options);
  });
  const Index count = lines.size();
  const Array ends = Array::empty<double>({count, 2, points.dims});
  const Array sets = Array::empty<Index>({count});
  std::ranges::copy(lines.ends, ends.unchecked<double>());
  std::ranges::copy(lines.sets, sets.unchecked<Index>());
  labels.freeze();
  ends.freeze();
  return py::make_tuple(new_result(type, std::move(lines), {count}), labels.object(), ends.object(),
                        sets.object());
}

py::object find_request(py::handle type, py::handle prepared, double threshold, Index min_count,
                        double max_gap, Index max_lines, py::handle cone, std::uint64_t seed) {
  const FindOptions find{threshold, min_count, max_gap, max_lines, cone_from(cone), seed};
  return search_request(type, prepared, [&](const Points& points, const auto&... rest) {
    return find_lines(points, find, rest...);
  });
}

py::object split_request(py::handle type, py::handle prepared, double threshold, Index min_count,
                         double max_gap, bool closed) {
  const SplitOptions split{threshold, min_count, max_gap, closed};
  return search_request(type, prepared, [&](const Points& points, const auto&... rest) {
    return split_lines(points, split, rest...);
  });
}

}  // namespace

void bind_finding(py::module_& module) {
  module.def("find_lines", find_request);
  module.def("split_lines", split_request);
}

}  // namespace fitline::bindings
