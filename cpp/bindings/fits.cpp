// The fits, on requests that Python has prepared. Each returns an instance of `type`.
#include "calls.hpp"
#include "fitline/line.hpp"
#include "fitline/ranks.hpp"
#include "request.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// For run(points, selection, options) -> Many.
template <class Run>
py::object solve(py::handle type, Request& request, const Run& run) {
  Records records = call_library(request.workers, [&](Execution execution) {
    request.options.execution = execution;
    return run(request.input.points, request.selection, request.options);
  });
  return new_result(type, std::move(records), request.shape);
}

py::object fit_request(py::handle type, py::handle prepared) {
  Request request(prepared);
  return solve(type, request, fit_many);
}

py::object regress_request(py::handle type, py::handle prepared, py::handle named_model) {
  Request request(prepared);
  const Model model = model_from(named_model);
  return solve(type, request,
               [&](const Points& xy, const Selection& by, const LineOptions& shared) {
                 return regress_many(xy, by, {model, shared.through, shared.execution});
               });
}

py::object york_request(py::handle type, py::handle prepared, py::handle named_model) {
  Request request(prepared);
  const Model model = model_from(named_model);
  const PointErrors errors{request.input.other("sx"), request.input.other("sy"),
                           request.input.other("rho")};
  return solve(type, request,
               [&](const Points& xy, const Selection& by, const LineOptions& shared) {
                 return york_many(xy, errors, by,
                                  {model.errors, model.scale, shared.through, shared.execution});
               });
}

py::object rank_request(py::handle type, py::handle prepared, py::handle model, bool seasonal) {
  Request request(prepared);
  RankOptions options = rank_options_from(model);
  if (seasonal) options.seasons = request.input.other("seasons");
  return solve(type, request,
               [&](const Points& xy, const Selection& by, const LineOptions& shared) {
                 options.execution = shared.execution;
                 return rank_regress_many(xy, by, options);
               });
}

// The other columns are sigma[j], or covariance[j, k].
py::object errors_request(py::handle type, py::handle prepared, bool matrices, py::handle errors) {
  Request request(prepared);
  LineErrors given{.errors = member<Errors>(errors)};
  for (int j = 0; j < request.input.points.dims; ++j) {
    if (!matrices) given.sigma[j] = request.input.other("sigma[" + std::to_string(j) + "]");
    for (int k = 0; matrices && k < request.input.points.dims; ++k)
      given.covariance[j][k] =
          request.input.other("covariance[" + std::to_string(j) + ", " + std::to_string(k) + "]");
  }
  return solve(type, request,
               [&](const Points& points, const Selection& by, const LineOptions& options) {
                 return fit_with_errors_many(points, given, by, options);
               });
}

// The request's data gives the shape of the lines, and has no columns.
py::object meet_request(py::handle type, py::handle prepared, const py::list& lines) {
  Request request(prepared);
  std::vector<HeldRecords> held;
  std::vector<RecordsView> parts;
  for (const py::handle line : lines)
    parts.push_back(held.emplace_back(line).by_row(request.input.grid));
  return solve(type, request, [&](const Points&, const Selection& by, const LineOptions& options) {
    return meet_many(parts, by, options.execution);
  });
}

py::object robust_request(py::handle type, py::handle prepared, py::handle weights, py::handle loss,
                          double scale) {
  Request request(prepared);
  const RobustOptions robust{.loss = member<Loss>(loss), .scale = scale};
  const std::span<double> out = Array(weights).values<double>();
  return solve(type, request,
               [&](const Points& points, const Selection& by, const LineOptions& options) {
                 return fit_robust_many(points, by, robust, options, out);
               });
}

py::object ransac_request(py::handle type, py::handle prepared, py::handle inliers,
                          double threshold, double confidence, Index max_trials, std::uint64_t seed,
                          py::handle cone) {
  Request request(prepared);
  const RansacOptions search{threshold, confidence, max_trials, seed, cone_from(cone)};
  const std::span<bool> out = Array(inliers).values<bool>();
  return solve(type, request,
               [&](const Points& points, const Selection& by, const LineOptions& options) {
                 return ransac_many(points, by, search, options, out);
               });
}

py::object along(py::handle type, py::handle points, py::handle directions, py::handle shape) {
  return new_result(type,
                    lines_along(PerFit(Input(points).points), PerFit(Input(directions).points)),
                    shape_from(shape));
}

}  // namespace

void bind_fits(py::module_& module) {
  using py::literals::operator""_a;
  export_enum<NanPolicy>(module, "NanPolicy");
  export_enum<Route>(module, "Route");
  export_enum<Method>(module, "Method");
  export_enum<Errors>(module, "Errors");
  export_enum<RankMethod>(module, "RankMethod");
  export_enum<Loss>(module, "Loss");
  module.attr("MOST_HELD_POINTS") = kMostHeldPoints;
  module.def("fit", fit_request);
  module.def("regress", regress_request);
  module.def("york", york_request);
  module.def("fit_with_errors", errors_request, "type"_a, "request"_a, py::kw_only(), "matrices"_a,
             "errors"_a);
  module.def("rank_regress", rank_request);
  module.def("meet", meet_request);
  module.def("fit_robust", robust_request, "type"_a, "request"_a, "weights"_a, py::kw_only(),
             "loss"_a, "scale"_a);
  module.def("ransac", ransac_request, "type"_a, "request"_a, "inliers"_a, py::kw_only(),
             "threshold"_a, "confidence"_a, "max_trials"_a, "seed"_a, "cone"_a);
  module.def("along", along);
}

}  // namespace fitline::bindings
