// York's search, for the lines of `fit_with_errors`.
#pragma once

#include "solvers/errors/errors.hpp"
#include "solvers/errors/points.hpp"

namespace fitline::FITLINE_ISA {

// In the points' units, and from their origin. A line that is not `free` passes through that.
Solution<double, 2> york_solution(const ErrorPoints<2>& points, bool free);

}  // namespace fitline::FITLINE_ISA
