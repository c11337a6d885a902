// The fast route for small calls. Each function returns None where it does not apply, and for a fit
// that has anything to report.
#include "fitline/c_values.hpp"
#include "fitline/labels.hpp"
#include "fitline/ranks.hpp"
#include "request.hpp"
#include "small_input.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

template <class Fit>
py::object result_if_ok(py::handle type, const std::optional<Fit>& fit) {
  return fit && fit->status() == Status::ok ? new_result(type, *fit) : py::none();
}

// For solve(selection) -> many fits, where `by` is a plain array of integers.
template <class Solve>
py::object by_labels(py::handle type, py::handle by, Index rows, const Solve& solve) {
  constexpr Index kMostRows = 1 << 14;  // past this, threads begin to pay
  if (!PyArray_CheckExact(by.ptr()) || rows == 0 || rows > kMostRows) return py::none();
  const Array labels(by);
  auto* raw = reinterpret_cast<PyArrayObject*>(by.ptr());
  if (!PyArray_ISINTEGER(raw) || labels.ndim() != 1 || labels.length(0) != rows) return py::none();
  const Column column = labels.column();
  std::optional<Groups> groups;
  auto fits = attempt(1, [&](Execution execution) -> Records {
    groups = group(column, rows, execution);
    if (!groups) throw std::invalid_argument("the labels are sparse");
    return solve(groups->segments(), execution);
  });
  if (!fits || !groups) return py::none();

  const Index count = fits->size();
  Array keys = Array::empty<Index>({count});
  std::ranges::copy(groups->keys, keys.unchecked<Index>());
  if (column.type != Type::i64) keys = Array(field<"astype">(keys.object())(field<"dtype">(by)));
  keys.freeze();
  py::object result = new_result(type, std::move(*fits), {count});
  Stored::of(result).keys = keys.object().inc_ref().ptr();
  return result;
}

py::object fit_small(py::handle type, py::handle points, py::handle y, py::handle z,
                     py::handle weights, py::handle through, py::handle toward, py::handle by,
                     py::handle nan_policy, py::handle workers) {
  SmallInput input;
  LineOptions options;
  options.toward_last = is_text(toward, "last");
  if (!input.add_points(points, y, z) || !input.is_small() ||
      !input.add_options(weights, nan_policy) || !is_valid_workers(workers) ||
      !(through.is_none() || read_vector(through, options.through)) ||
      !(toward.is_none() || options.toward_last || read_vector(toward, options.toward))) {
    return py::none();
  }
  if (!by.is_none()) {
    input.honour_raise(nan_policy);
    return by_labels(type, by, input.points.rows, [&](const Segments& groups, Execution execution) {
      options.execution = execution;
      return fit_many(input.points, groups, options);
    });
  }
  return result_if_ok(type, attempt(1, [&](Execution execution) {
                        options.execution = execution;
                        return fit(input.points, options);
                      }));
}

py::object along_small(py::handle /*closure*/, py::handle type, py::handle point,
                       py::handle direction) {
  std::optional<PerFit> place;
  std::optional<PerFit> vector;
  if (!read_vector(point, place) || !read_vector(direction, vector)) return py::none();
  return result_if_ok(
      type, attempt(1, [&](Execution) { return Line::along(place.value(), vector.value()); }));
}

// What a function for small regressions has been made for.
struct Regressor {
  py::object type;
  py::object description;
  Model model;
  RankOptions ranks;
  bool times;

  [[nodiscard]] py::object described(py::object result) const {
    if (!result.is_none()) Stored::of(result).description = description.inc_ref().ptr();
    return result;
  }
};

py::object regress_small(py::handle closure, py::handle x, py::handle y, py::handle weights,
                         py::handle through, py::handle by, py::handle nan_policy,
                         py::handle workers) {
  const auto& made = *static_cast<const Regressor*>(PyCapsule_GetPointer(closure.ptr(), nullptr));
  SmallInput input(made.times);
  RegressionOptions options;
  options.model = made.model;
  if (!input.add(x, 1) || !input.add(y, 1) || !input.is_small() ||
      !input.add_options(weights, nan_policy) || !is_valid_workers(workers) ||
      !(through.is_none() || (!made.times && read_vector(through, options.through)))) {
    return py::none();
  }
  if (!by.is_none()) {
    input.honour_raise(nan_policy);
    return made.described(by_labels(made.type, by, input.points.rows,
                                    [&](const Segments& groups, Execution execution) {
                                      options.execution = execution;
                                      return regress_many(input.points, groups, options);
                                    }));
  }
  py::object result = result_if_ok(made.type, attempt(1, [&](Execution execution) {
                                     options.execution = execution;
                                     return regress(input.points, options);
                                   }));
  return made.described(std::move(result));
}

py::object small_regressor(const py::type& type, py::handle model, const py::object& description) {
  const bool times = py::bool_(field<"kind">(field<"x">(model)));
  return Direct<regress_small>::make(
      "regress_small", capsule_of(std::make_unique<Regressor>(
                           Regressor{type, description, model_from(model), {}, times})));
}

py::object rank_small(py::handle closure, py::handle x, py::handle y, py::handle nan_policy,
                      py::handle workers) {
  constexpr Index kMostRows = 4096;  // past this, threads begin to pay
  const auto& made = *static_cast<const Regressor*>(PyCapsule_GetPointer(closure.ptr(), nullptr));
  SmallInput input;
  if (!input.add(x, 1) || !input.add(y, 1) || input.points.rows > kMostRows ||
      !input.add_options(py::none(), nan_policy) || !is_valid_workers(workers))
    return py::none();
  return made.described(result_if_ok(made.type, attempt(1, [&](Execution execution) {
                                       RankOptions options = made.ranks;
                                       options.execution = execution;
                                       return rank_regress(input.points, options);
                                     })));
}

py::object small_ranker(const py::type& type, py::handle model, const py::object& description) {
  return Direct<rank_small>::make(
      "rank_small", capsule_of(std::make_unique<Regressor>(
                        Regressor{type, description, {}, rank_options_from(model), false})));
}

// Gives True once it has added the points.
py::object update_small(py::handle /*closure*/, py::handle shared, py::handle points, py::handle y,
                        py::handle z, py::handle weights, py::handle nan_policy,
                        py::handle workers) {
  SmallInput input;
  if (!input.add_points(points, y, z) || !input.is_small() ||
      !input.add_options(weights, nan_policy) || !is_valid_workers(workers))
    return py::none();
  input.honour_raise(nan_policy);
  auto& moments = shared.cast<fitline_moments&>();
  const auto done = attempt(1, [&](Execution execution) {
    moments.add(Moments(input.points, execution));
    return true;
  });
  return done ? py::object(py::bool_(true)) : py::none();
}

py::object answer_small(py::handle /*closure*/, py::handle result, py::handle query_member,
                        py::handle first, py::handle y, py::handle z, py::handle quantile,
                        py::handle workers) {
  const auto query = member<Query>(query_member);
  const Stored& stored = Stored::of(result);
  const bool takes_points = stored.form.is_line() && query != Query::at;
  SmallInput input;
  const bool plain =
      takes_points || !y.is_none() ? input.add_points(first, y, z) : input.add(first, 1);
  if (stored.many != nullptr || !plain || !input.is_small() || !is_valid_workers(workers))
    return py::none();

  const Result fit(stored.view_of_one(), 0);  // a copy, since other threads may run meanwhile
  const double level = quantile.is_none() ? 0 : quantile.cast<double>();
  const Index count = answer_count(query, fit.view(), input.points);
  const int size = answer_size(query, fit.form().dims);
  const Array answers =
      size == 1 ? Array::empty<double>({count}) : Array::empty<double>({count, size});
  const std::span out(answers.unchecked<double>(), count * size);
  const auto done = attempt(1, [&](Execution execution) {
    answer(query, fit.view(), input.points, out,
           {.quantile = Column::of(&level, 0), .execution = execution});
    return true;
  });
  return done ? answers.object() : py::none();
}

}  // namespace

void bind_small_calls(py::module_& module) {
  module.def("small_fitter",
             [](const py::type& type) { return Direct<fit_small>::make("fit_small", type); });
  module.def("small_regressor", small_regressor);
  module.def("small_ranker", small_ranker);
  module.attr("along_small") = Direct<along_small>::make("along_small");
  module.attr("update_small") = Direct<update_small>::make("update_small");
  module.attr("answer_small") = Direct<answer_small>::make("answer_small");
}

}  // namespace fitline::bindings
