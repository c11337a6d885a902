// The selections that need an algorithm of their own.
#pragma once

#include "solvers/solver.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
void solve_windows(const Job& job, const Solver<D>& solver);

template <int D>
void solve_neighborhoods(const Job& job, const Solver<D>& solver);

}  // namespace fitline::FITLINE_ISA
