// What follows from a fit, for any number of fits at once. The classes in line.hpp and
// regression.hpp say what each figure means, and are the easier way to ask it of one fit.
#pragma once

#include "fitline/records.hpp"
#include "fitline/status.hpp"

namespace fitline {

// clang-format off
FITLINE_ENUM(Figure,
    // Of every fit.
    count, status, centroid,
    // Of lines.
    point, direction, spread, rms, linearity, moment, axes, q, q_eigenvalues, direction_stderr,
    scale, angle, directed_angle, closest_points,
    // Of regressions.
    slope, intercept, dof, slope_stderr, intercept_stderr, covariance, r, r_squared, rss,
    residual_std, variance_mle, mswd, saddle, spread_x, total_weight,
    interval_dof, limits, relation_t, slope_t, intercept_t, joint_f, joint_dof, inverse)
// clang-format on

// What some figures need beside the fits: doubles, with a row for each fit or a stride of 0.
struct FigureArguments {
  std::array<Column, 3> vector = {};   // angle, directed_angle
  const RecordsView* other = nullptr;  // closest_points
  Column quantile = {};                // limits
  Column slope = {};                   // slope_t, joint_f
  Column intercept = {};               // intercept_t, joint_f
};

// Of one fit's figure: a number, a vector or a matrix in C order.
struct FigureShape {
  int rank = 0;
  std::array<int, 2> extents = {1, 1};

  [[nodiscard]] int size() const { return extents[0] * extents[1]; }
};

// Throws NoMeaning if fits of this form lack the figure.
FigureShape figure_shape(Figure figure, const Form& form);

// The column at which a figure starts, if the records hold it as it is.
std::optional<int> stored_column(Figure figure, const Form& form);

// Writes the figure of each fit in turn. One that is undefined is NaN.
void compute(Figure figure, const RecordsView& fits, std::span<double> out,
             const FigureArguments& arguments = {}, const Execution& execution = {});

// The form of the records that Figure::inverse gives.
Form inverse_form(const Form& form);

}  // namespace fitline
