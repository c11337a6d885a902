// The options of the fits, for designated initialisers: fit(points, {.through = PerFit(0, 0, 0)}).
#pragma once

#include <limits>
#include <optional>

#include "fitline/execution.hpp"
#include "fitline/points.hpp"

namespace fitline {

struct LineOptions {
  std::optional<PerFit> through = {};  // a point that the line must pass through
  // The direction's largest component is positive, unless one of these two says otherwise.
  std::optional<PerFit> toward = {};  // a vector that it should agree with
  bool toward_last = false;           // from the first point that was used to the last
  Execution execution = {};
};

// Which variable has the errors.
FITLINE_ENUM(Method,
             y_on_x,              // y
             x_on_y,              // x
             orthogonal,          // both, equally
             deming,              // both, in a known ratio
             reduced_major_axis,  // both, in the ratio of their spreads
             weighted_deming)     // both, in a known ratio, and in proportion to the values

// Where a regression's standard errors come from.
FITLINE_ENUM(Errors,
             analytic,   // regress: the method's own theory
             jackknife,  // regress: the fits that leave one point out
             absolute,   // york and fit_with_errors: the given errors, at their word
             scaled,     // the same, times sqrt(mswd)
             ar1)        // regress, y on x: residuals that follow each other, in the order of x

// For an x that counts ticks of a clock. Both are lengths of time, on any one scale.
struct TimeScale {
  double tick = 1;  // of a stored unit of x
  double per = 1;   // of the unit that the slope is per

  [[nodiscard]] double ticks() const { return per / tick; }
};

struct Model {
  Method method = Method::y_on_x;
  Errors errors = Errors::analytic;
  double variance_ratio = 1;  // for both of Deming's: the error variance of y over that of x
  TimeScale scale = {};
};

struct RegressionOptions {
  Model model = {};
  std::optional<PerFit> through = {};
  Execution execution = {};
};

// Each point's standard deviations, in the stored units, and the correlation between its errors.
struct PointErrors {
  Column sx;
  Column sy;
  Column rho = {};  // none for 0
};

struct YorkOptions {
  Errors errors = Errors::absolute;
  TimeScale scale = {};
  std::optional<PerFit> through = {};
  Execution execution = {};
};

FITLINE_ENUM(RankMethod, theil_sen, passing_bablok)

struct RankOptions {
  RankMethod method = RankMethod::theil_sen;
  double quantile = 1.959963984540054;  // of the normal distribution, for the limits: this is 95%
  Column seasons = {};                  // theil_sen: pairs form only where these are equal
  TimeScale scale = {};
  Execution execution = {};
};

// Each point's errors in 2D or 3D. Give `sigma` or `covariance`. A zero is an exact coordinate.
struct LineErrors {
  std::array<Column, 3> sigma = {};                      // a standard deviation for each coordinate
  std::array<std::array<Column, 3>, 3> covariance = {};  // both triangles
  Errors errors = Errors::absolute;
};

FITLINE_ENUM(Loss, tukey, huber, cauchy, l1, l12, fair, welsch)

struct RobustOptions {
  Loss loss = Loss::tukey;
  double scale = 0;              // of the inliers' noise; 0 to estimate it
  double tolerance = 1e-7;       // stop once a step moves the line by less, in units of the scale
  Index all_pairs_points = 128;  // up to this many, `l1` in 2D tries every pair
  bool standard_error = true;    // false saves a pass, and leaves direction_stderr NaN
};

// The directions within `max_angle` radians of `along`, or of its opposite.
struct Cone {
  std::array<double, 3> along;
  double max_angle;
};

struct RansacOptions {
  double threshold = 0;       // the greatest distance of an inlier
  double confidence = 0.999;  // stop once a sample of inliers alone has been drawn this surely
  Index max_trials = 10'000;
  std::uint64_t seed = 0;
  std::optional<Cone> cone = {};
};

inline constexpr double kAnyGap = std::numeric_limits<double>::infinity();

struct FindOptions {
  double threshold = 0;      // the greatest distance of a point from its line
  Index min_count = 0;       // 0 for as many as chance would not give
  double max_gap = kAnyGap;  // between a line's points, along it
  Index max_lines = 0;       // in a set; 0 for all
  std::optional<Cone> cone = {};
  std::uint64_t seed = 0;
};

struct SplitOptions {
  double threshold = 0;
  Index min_count = 2;
  double max_gap = kAnyGap;  // between a line's successive points
  bool closed = false;       // the first row follows the last
};

}  // namespace fitline
