// York's search, for the lines of `fit_with_errors`.
#pragma once

#include "solvers/errors/errors.hpp"
#include "solvers/errors/points.hpp"

namespace fitline::FITLINE_ISA {

// Errors that span most of a double's range, within one set, can overflow the search.
template <std::size_t N>
void withdraw_if_lost(std::array<double, N>& record, int column) {
  if (has_line(record) && std::isnan(record[column])) withdraw(record, Status::not_converged);
}

// In the points' units, and from their origin. A line that is not `free` passes through that.
Solution<double, 2> york_solution(const ErrorPoints<2>& points, bool free);

}  // namespace fitline::FITLINE_ISA
