// Lines that outliers do not move. Each fit also writes what it made of each row, by the row's
// number, unless it is given null.
#pragma once

#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

// Toward each axis across the line.
template <int D>
struct RobustErrors {
  Vec<double, D - 1> direction = filled<D - 1>(kNaN);
  Vec<double, D - 1> position = filled<D - 1>(kNaN);
  double waist = 0;  // as in RobustColumns
};

template <int D>
struct RobustFit {
  LineRecord<D> line;
  RobustErrors<D> errors = {};
  double scale = kNaN;
};

template <int D>
RobustFit<D> solve_m_estimate(const RobustOptions& options, const Set<D>& set, double* weights);

template <int D>
RobustFit<D> solve_ransac(const RansacOptions& options, const Set<D>& set, bool* inliers);

}  // namespace fitline::FITLINE_ISA
