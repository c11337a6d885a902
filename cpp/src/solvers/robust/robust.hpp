// Lines that outliers do not move. Each fit also writes what it made of each row, by the row's
// number, unless it is given null.
#pragma once

#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
struct MEstimate {
  LineRecord<D> line;
  double scale = kNaN;
  double direction_error = kNaN;
};

template <int D>
MEstimate<D> solve_m_estimate(const RobustOptions& options, const Set<D>& set, double* weights);

template <int D>
LineRecord<D> solve_ransac(const RansacOptions& options, const Set<D>& set, bool* inliers);

}  // namespace fitline::FITLINE_ISA
