// A line in 2D or 3D, and the fits that give one.
#pragma once

#include "fitline/meeting.hpp"

namespace fitline {

// The 2D line x cos(theta) + y sin(theta) = rho, with rho >= 0.
struct Polar {
  double rho;
  double theta;
};

class Line : public Result {
 public:
  using Result::Result;

  // A line that was not fitted. Its statistics are NaN.
  static Line along(const PerFit& point, const PerFit& direction);

  [[nodiscard]] int dims() const { return form().dims; }
  // The centroid, or `through`.
  [[nodiscard]] Vector point() const { return vector(Figure::point); }
  // A unit vector.
  [[nodiscard]] Vector direction() const { return vector(Figure::direction); }
  // point × direction. In 2D it has one component.
  [[nodiscard]] Vector moment() const { return vector(Figure::moment); }
  // The principal axes as right-handed rows, from `direction` to the best plane's normal.
  [[nodiscard]] Matrix axes() const { return matrix(Figure::axes); }
  // The RMS distance from `point` along each axis, descending.
  [[nodiscard]] Vector spread() const { return vector(Figure::spread); }
  // The RMS distance from the line.
  [[nodiscard]] double rms() const { return number(Figure::rms); }
  // 1 - spread[1]² / spread[0]².
  [[nodiscard]] double linearity() const { return number(Figure::linearity); }
  // a·Q·a is the mean squared distance to the line along a unit vector a.
  [[nodiscard]] Matrix q() const { return matrix(Figure::q); }
  [[nodiscard]] Vector q_eigenvalues() const { return vector(Figure::q_eigenvalues); }
  // In radians, toward each of the other axes.
  [[nodiscard]] Vector direction_stderr() const { return vector(Figure::direction_stderr); }

  // Of (point, direction), as 2 dims() rows in C order. Both move only across the line.
  [[nodiscard]] std::vector<double> covariance() const;
  [[nodiscard]] Polar polar() const;
  [[nodiscard]] Matrix polar_covariance() const { return matrix(Figure::polar_covariance); }

  // With the plane, or in 2D the line, through `place`.
  [[nodiscard]] Meeting crossing(const Vector& place, const Vector& normal) const;
  // In 2D. The lines' errors are taken to be independent.
  [[nodiscard]] Meeting intersection(const Line& other) const;

  // In radians: up to π/2, or up to π if the signs are to be minded.
  [[nodiscard]] double angle_to(const Vector& other, bool directed = false) const;
  // The place on this line and the place on `other` that are nearest to each other.
  [[nodiscard]] std::array<Vector, 2> closest_points(const Line& other) const;

  // These give the answers of `Query`, row after row.
  [[nodiscard]] std::vector<double> distance(const Points& points, Execution execution = {}) const {
    return answers(Query::distance, points, {.execution = execution});
  }
  [[nodiscard]] std::vector<double> signed_distance(const Points& points,
                                                    Execution execution = {}) const {
    return answers(Query::signed_distance, points, {.execution = execution});
  }
  [[nodiscard]] std::vector<double> coordinate(const Points& points,
                                               Execution execution = {}) const {
    return answers(Query::coordinate, points, {.execution = execution});
  }
  [[nodiscard]] std::vector<double> project(const Points& points, Execution execution = {}) const {
    return answers(Query::project, points, {.execution = execution});
  }
  [[nodiscard]] std::vector<double> at(const Points& t, Execution execution = {}) const {
    return answers(Query::at, t, {.execution = execution});
  }
  [[nodiscard]] std::vector<double> endpoints(const Points& points,
                                              Execution execution = {}) const {
    return answers(Query::endpoints, points, {.execution = execution});
  }
};

class RobustLine : public Line {
 public:
  using Line::Line;

  // The standard deviation of the inliers' noise, along each axis across the line.
  [[nodiscard]] double scale() const { return number(Figure::scale); }
};

// Its spreads are those of the unweighted points about it, and it has no `q`.
class LineWithErrors : public Line {
 public:
  using Line::Line;

  [[nodiscard]] double chi2() const { return number(Figure::rss); }
  // dims() - 1 for each point beyond those that fix a line.
  [[nodiscard]] Index dof() const { return static_cast<Index>(number(Figure::dof)); }
  [[nodiscard]] double mswd() const { return number(Figure::mswd); }
};

// The line with the least mean squared distance to the points.
Line fit(const Points& points, const LineOptions& options = {});
Many<Line> fit_many(const Points& points, const Selection& by, const LineOptions& options = {});

// The global minimum of chi², for points that have errors, and so no weights. Unless all have the
// same errors, it does not take `Nearest` or `Within`.
LineWithErrors fit_with_errors(const Points& points, const LineErrors& errors,
                               const LineOptions& options = {});
Many<LineWithErrors> fit_with_errors_many(const Points& points, const LineErrors& errors,
                                          const Selection& by, const LineOptions& options = {});

// A line for each row of `points` and `directions`. Either may have one row for all.
Many<Line> lines_along(const PerFit& points, const PerFit& directions);

// The two fits below also say what they made of each row, where they are given a zeroed place for
// each row of each set. So they take only `Sets` and `Segments`.

// A line that outliers do not move. `weights` receives each row's final weight.
RobustLine fit_robust(const Points& points, const RobustOptions& robust = {},
                      const LineOptions& options = {}, std::span<double> weights = {});
Many<RobustLine> fit_robust_many(const Points& points, const Selection& by,
                                 const RobustOptions& robust = {}, const LineOptions& options = {},
                                 std::span<double> weights = {});

// The line with most points within a threshold, even where those are a small minority.
Line ransac(const Points& points, const RansacOptions& search, const LineOptions& options = {},
            std::span<bool> inliers = {});
Many<Line> ransac_many(const Points& points, const Selection& by, const RansacOptions& search,
                       const LineOptions& options = {}, std::span<bool> inliers = {});

}  // namespace fitline
