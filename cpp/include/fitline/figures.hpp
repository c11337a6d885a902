// What follows from a fit, for any number of fits at once. The classes in line.hpp and
// regression.hpp say what each figure means, and are the easier way to ask it of one fit.
#pragma once

#include "fitline/records.hpp"
#include "fitline/status.hpp"

namespace fitline {

// clang-format off
FITLINE_ENUM(Figure,
    // Of several kinds.
    count, status, centroid, point, rms, covariance, dof, rss, mswd,
    // Of lines.
    direction, spread, linearity, moment, axes, q, q_eigenvalues, direction_stderr, scale, angle,
    directed_angle, closest_points, polar, polar_covariance, crossing, intersection,
    // Of regressions.
    slope, intercept, limits, spread_x,
    // Of those by ranks.
    s, tau, kendall_pvalue, mean_x,
    // Of the others.
    slope_stderr, intercept_stderr, r, r_squared, residual_std, variance_mle,
    saddle, total_weight, interval_dof, relation_t, slope_t, intercept_t, joint_f,
    joint_dof, inverse, line)
// clang-format on

// What some figures need beside the fits: doubles, with a row for each fit or a stride of 0.
struct FigureArguments {
  std::array<Column, 3> vector = {};   // angle, directed_angle; for crossing, the normal
  std::array<Column, 3> place = {};    // crossing
  const RecordsView* other = nullptr;  // closest_points, intersection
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

inline constexpr int kMostFigureSize = 36;

// Throws NoMeaning if fits of this form lack the figure.
FigureShape figure_shape(Figure figure, const Form& form);

// The column at which a figure starts, if the records hold it as it is.
std::optional<int> stored_column(Figure figure, const Form& form);

// Writes the figure of each fit in turn. One that is undefined is NaN.
void compute(Figure figure, const RecordsView& fits, std::span<double> out,
             const FigureArguments& arguments = {}, const Execution& execution = {});

// Some figures are records themselves: inverse, line, crossing and intersection. This is their
// form.
Form derived_form(Figure figure, const Form& form);

}  // namespace fitline
