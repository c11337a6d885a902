#include "fitline/line.hpp"

#include <cmath>

#include "api/toward.hpp"
#include "input/checks.hpp"
#include "solvers/layouts.hpp"

namespace fitline {
namespace {

// For a fit that has a result for each row: run(call, that result or null).
template <class T, class Run>
Records fit_with_rows(Kind kind, const Points& points, const Selection& by,
                      const LineOptions& options, std::span<T> per_row, double effort,
                      const Run& run) {
  require(std::holds_alternative<Sets>(by) || std::holds_alternative<Segments>(by),
          "a robust fit gives each row one result, so it takes only whole sets and segments");
  Fitting fitting(points, by, options.through);
  const Orientation orientation(options, fitting);
  const Index rows = fitting.source().sets * points.rows;
  require(per_row.empty() || std::ssize(per_row) == rows, "there must be a place for each row");
  std::unique_ptr<T[]> own;  // `toward_last` runs from the first inlier to the last
  if (per_row.empty() && options.toward_last) own = std::make_unique<T[]>(rows);
  T* out = per_row.empty() ? own.get() : per_row.data();
  return fitting.solve(fitting.form(kind), options.execution, effort, [&](const Call& call) {
    run(call, out);
    orientation.apply(call, Column::of(out));
  });
}

}  // namespace

Records fit_lines(Fitting& fitting, const LineOptions& options) {
  const Orientation orientation(options, fitting);
  // Many fits spend much of their time in writing, and a double's point is as fine as its data.
  Form form = fitting.form(Kind::line);
  form.brief = !form.through && fitting.is_many_and_narrow();
  return fitting.solve(form, options.execution, 1, [&](const Call& call) {
    kernels().fit_lines(call);
    orientation.apply(call);
  });
}

Line fit(const Points& points, const LineOptions& options) {
  Fitting fitting(points, Sets(), options.through);
  return only<Line>(fit_lines(fitting, options));
}

Many<Line> fit_many(const Points& points, const Selection& by, const LineOptions& options) {
  Fitting fitting(points, by, options.through);
  return Many<Line>(fit_lines(fitting, options));
}

RobustLine fit_robust(const Points& points, const RobustOptions& robust, const LineOptions& options,
                      std::span<double> weights) {
  return only<RobustLine>(fit_robust_many(points, Sets(), robust, options, weights));
}

Many<RobustLine> fit_robust_many(const Points& points, const Selection& by,
                                 const RobustOptions& robust, const LineOptions& options,
                                 std::span<double> weights) {
  require(robust.scale == 0 || is_positive(robust.scale),
          "scale must be positive and finite, or 0");
  require(robust.tolerance >= 0, "tolerance must not be negative");
  require(robust.all_pairs_points >= 0 && robust.all_pairs_points <= Index{1} << 16,
          "all_pairs_points must lie between 0 and 65536");
  return Many<RobustLine>(fit_with_rows(
      Kind::robust_line, points, by, options, weights, 100,
      [&](const Call& call, double* out) { kernels().fit_robust_lines(call, robust, out); }));
}

Line ransac(const Points& points, const RansacOptions& search, const LineOptions& options,
            std::span<bool> inliers) {
  return only<Line>(ransac_many(points, Sets(), search, options, inliers));
}

Many<Line> ransac_many(const Points& points, const Selection& by, const RansacOptions& search,
                       const LineOptions& options, std::span<bool> inliers) {
  require(is_positive(search.threshold), "threshold must be positive and finite");
  require(search.confidence > 0 && search.confidence < 1, "confidence must lie between 0 and 1");
  require(search.max_trials >= 1, "max_trials must be at least 1");
  return Many<Line>(fit_with_rows(
      Kind::ransac_line, points, by, options, inliers, static_cast<double>(search.max_trials),
      [&](const Call& call, bool* out) { kernels().fit_ransac_lines(call, search, out); }));
}

Many<Line> lines_along(const PerFit& points, const PerFit& directions) {
  const int dims = points.dims();
  require(dims == 2 || dims == 3, "point must have 2 or 3 coordinates");
  const Index size = points.rows() == 1 ? directions.rows() : points.rows();
  const Source places(points, "point", dims, size);
  const Source vectors(directions, "direction", dims, size);
  Records lines({.dims = dims}, size, Records::Order::by_fit);
  const LineColumns columns(dims);
  for (Index i = 0; i < size; ++i) {
    double* record = lines.data() + i * lines.fit_stride();
    std::fill_n(record, columns.point, kNaN);
    record[kTally] = static_cast<double>(Status::ok);
    Vector vector = {};
    for (int j = 0; j < dims; ++j) vector[j] = vectors.read(j, 0, i).high;
    const double largest =
        std::abs(std::ranges::max(vector, {}, [](double x) { return std::abs(x); }));
    require(largest > 0, "direction must not be zero");
    for (double& component : vector) component = std::scalbn(component, -std::ilogb(largest));
    const double length =
        std::sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    for (int j = 0; j < dims; ++j) {
      record[columns.direction + j] = vector[j] / length;
      const Split place = places.read(j, 0, i);
      record[columns.centroid + j] = place.high;
      record[columns.point_low + j] = place.low;
    }
  }
  return Many<Line>(std::move(lines));
}

Line Line::along(const PerFit& point, const PerFit& direction) {
  return only<Line>(lines_along(point, direction));
}

double Line::angle_to(const Vector& other, bool directed) const {
  return number(
      directed ? Figure::directed_angle : Figure::angle,
      {.vector = {Column::of(other.data()), Column::of(&other[1]), Column::of(&other[2])}});
}

std::array<Vector, 2> Line::closest_points(const Line& other) const {
  const RecordsView others = other.view();
  const Matrix places = matrix(Figure::closest_points, {.other = &others});
  return {places[0], places[1]};
}

}  // namespace fitline
