// A regression as the record of a Line.
#pragma once

#include "figures/inference.hpp"
#include "fitline/figures.hpp"
#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

// Returns the end of what it wrote. York's spreads are not about its line's point, so are NaN here.
template <class V>
V* write_line_of(const Estimates<V>& fit, V* out) {
  const Inference<V> errors(fit);
  const V run = V(1) / hypotenuse(V(1), fit.slope());
  const V rise = fit.slope() * run;
  const Vec<V, 2> spread = {
      hypotenuse(mul_add(run, fit.spread_x(), rise * fit.explained()), rise * fit.unexplained()),
      fit.vertical_spread() * run};
  std::ranges::copy(
      line_columns(Shape<V, 2>{{run, rise}, {}, spread}, fit.centroid(), fit.anchor()), out);
  if (fit.form().kind == Kind::york) std::fill_n(out + LineColumns(2).spread, 2, V(kNaN));
  out[kTally] = fit[kTally];

  const ModeColumns columns(derived_form(Figure::line, fit.form()));
  out[columns.axis] = V(0);
  const V slope_error = errors.slope_stderr();
  const Vec<V, 3> modes = {errors.height_error(), -errors.waist() * slope_error, slope_error * run};
  return std::ranges::copy(modes, out + columns.modes).out;
}

}  // namespace fitline::FITLINE_ISA
