#include "fitline/line.hpp"

#include <cmath>

#include <numbers>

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

bool is_finite(const Vector& vector) {
  return std::ranges::all_of(vector, [](double value) { return std::isfinite(value); });
}

bool is_vector(const Vector& vector, int dims) {
  return is_finite(vector) &&
         std::any_of(vector.begin(), vector.begin() + std::clamp(dims, 0, 3), std::identity());
}

std::array<Column, 3> columns_of(const Vector& vector) {
  return {Column::of(vector.data()), Column::of(&vector[1]), Column::of(&vector[2])};
}

// Many fits spend much of their time in writing, and a double's point is as fine as its data.
Records solve_lines(Fitting& fitting, Form form, const LineOptions& options, double effort,
                    void (*kernel)(const Call&)) {
  const Orientation orientation(options, fitting);
  form.brief = !form.through && fitting.is_many_and_narrow();
  return fitting.solve(form, options.execution, effort, [&](const Call& call) {
    kernel(call);
    orientation.apply(call);
  });
}

}  // namespace

void check_cone(const std::optional<Cone>& cone, int dims) {
  if (!cone) return;
  require(is_vector(cone->along, dims), "along must be finite and not zero");
  require(cone->max_angle > 0 && cone->max_angle <= std::numbers::pi / 2,
          "max_angle must be positive and at most pi / 2, in radians");
}

Records fit_lines(Fitting& fitting, const LineOptions& options) {
  return solve_lines(fitting, fitting.form(Kind::line), options, 1, kernels().fit_lines);
}

Line fit(const Points& points, const LineOptions& options) {
  if (options.through || options.toward || options.toward_last || !points.stack.empty()) {
    Fitting fitting(points, Sets(), options.through);
    return only<Line>(fit_lines(fitting, options));
  }
  // Planning would take a sixth of the time of a small fit.
  Source source(points);
  require(source.dims >= 2, "points must have 2 or 3 coordinates");
  source.choose_origins();
  Team team(options.execution, static_cast<double>(source.rows));
  std::array<double, kMostColumns> record;
  kernels().fit_one_line(source, team, record.data());
  return {RecordsView{{.dims = source.dims}, Column::of(record.data())}, 0};
}

Many<Line> fit_many(const Points& points, const Selection& by, const LineOptions& options) {
  Fitting fitting(points, by, options.through);
  return Many<Line>(fit_lines(fitting, options));
}

LineWithErrors fit_with_errors(const Points& points, const LineErrors& errors,
                               const LineOptions& options) {
  return only<LineWithErrors>(fit_with_errors_many(points, errors, Sets(), options));
}

Many<LineWithErrors> fit_with_errors_many(const Points& points, const LineErrors& errors,
                                          const Selection& by, const LineOptions& options) {
  require(!points.weights, "points with errors have no weights");
  require(!errors.sigma[0] || !errors.covariance[0][0], "give sigma or covariance, and not both");
  const Model model{.errors = errors.errors};
  check_model(Kind::line_with_errors, model);
  Fitting fitting(points, by, options.through);
  Source& source = fitting.source();
  const double uncorrelated = 0;
  if (errors.covariance[0][0]) {
    for (int j = 0; j < source.dims * source.dims; ++j)
      source.add(errors.covariance[j / source.dims][j % source.dims], "covariance");
  } else {
    for (int j = 0; j < source.dims; ++j) source.add(errors.sigma[j], "sigma");
    for (int j = 0; j < below(source.dims, 0); ++j) source.add(Column::of(&uncorrelated, 0), "rho");
  }
  source.collapse_others();
  return Many<LineWithErrors>(solve_lines(fitting, fitting.form(Kind::line_with_errors, model),
                                          options, source.shares_others() ? 2 : 100,
                                          kernels().fit_lines_with_errors));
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
  check_cone(search.cone, points.dims);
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
  return number(directed ? Figure::directed_angle : Figure::angle, {.vector = columns_of(other)});
}

std::vector<double> Line::covariance() const {
  std::vector<double> entries(figure_shape(Figure::covariance, form()).size());
  compute(Figure::covariance, view(), entries);
  return entries;
}

Polar Line::polar() const {
  const Vector both = vector(Figure::polar);
  return {both[0], both[1]};
}

Meeting Line::crossing(const Vector& place, const Vector& normal) const {
  require(is_finite(place) && is_vector(normal, dims()),
          "the plane's point and normal must be finite, and the normal not zero");
  return derived<Meeting>(Figure::crossing,
                          {.vector = columns_of(normal), .place = columns_of(place)});
}

Meeting Line::intersection(const Line& other) const {
  const RecordsView others = other.view();
  return derived<Meeting>(Figure::intersection, {.other = &others});
}

std::array<Vector, 2> Line::closest_points(const Line& other) const {
  const RecordsView others = other.view();
  const Matrix places = matrix(Figure::closest_points, {.other = &others});
  return {places[0], places[1]};
}

}  // namespace fitline
