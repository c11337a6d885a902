// The searches for lines. Each returns the lines, their rows' labels, their ends and their sets.
#include "fitline/finding.hpp"

#include "calls.hpp"
#include "request.hpp"
#include "small_input.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// For search(labels).
template <class Search>
py::object search_points(py::handle type, const Points& points, const Search& search) {
  Shape rows(points.stack.begin(), points.stack.end());
  rows.push_back(points.rows);
  const Array labels = Array::empty<Index>(rows);
  FoundLines lines = search(labels.values<Index>());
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

// For search(points, labels, selection, options).
template <class Search>
py::object search_request(py::handle type, py::handle prepared, const Search& search) {
  Request request(prepared);
  return search_points(type, request.input.points, [&](std::span<Index> labels) {
    return call_library(request.workers, [&](Execution execution) {
      request.options.execution = execution;
      return search(request.input.points, labels, request.selection, request.options);
    });
  });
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

bool read_length(py::handle object, double& length) {
  if (!PyFloat_CheckExact(object.ptr())) return false;
  length = PyFloat_AS_DOUBLE(object.ptr());
  return length > 0 && std::isfinite(length);
}

// The fast route for one scan. It returns the finished result, or None.
py::object split_small(py::handle type, py::handle points, py::handle y, py::handle z,
                       py::handle threshold, py::handle min_count, py::handle max_gap,
                       py::handle closed, py::handle workers) {
  SmallInput input;
  SplitOptions split{.closed = closed.ptr() == Py_True};
  int overflow = 0;
  if (!input.add_points(points, y, z) || !input.is_small() || !is_valid_workers(workers) ||
      !read_length(threshold, split.threshold) || !PyBool_Check(closed.ptr()) ||
      !(max_gap.is_none() || read_length(max_gap, split.max_gap)) ||
      !PyLong_CheckExact(min_count.ptr()))
    return py::none();
  split.min_count = PyLong_AsLongLongAndOverflow(min_count.ptr(), &overflow);
  input.points.nan_policy = NanPolicy::raise;
  try {
    const py::tuple parts = search_points(type, input.points, [&](std::span<Index> labels) {
      return call_library(1, [&](Execution execution) {
        return split_lines(input.points, split, labels, Sets(), {.execution = execution});
      });
    });
    return field<"_hold">(parts[0])(parts[1], parts[2]);
  } catch (const std::invalid_argument&) {
    return py::none();
  }
}

}  // namespace

void bind_finding(py::module_& module) {
  module.def("find_lines", find_request);
  module.def("split_lines", split_request);
  module.def("small_splitter",
             [](const py::type& type) { return Direct<split_small>::make("split_small", type); });
}

}  // namespace fitline::bindings
