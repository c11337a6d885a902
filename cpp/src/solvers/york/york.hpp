// York's line, for a source whose columns are x, y, sx, sy and rho.
#pragma once

#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {

RegressionRecord solve_york(const TimeScale& scale, const Set<2>& set);

}  // namespace fitline::FITLINE_ISA
