#include "solvers/line.hpp"

#include "kernels/entry_points.hpp"

namespace fitline::FITLINE_ISA {

template class FormulaSolver<2, LineFormula<2>>;
template class FormulaSolver<3, LineFormula<3>>;

void fit_lines(const Job& job) {
  if (job.source.width == 2) {
    solve_selection<2>(job, LineSolver<2>(job, {}));
  } else {
    solve_selection<3>(job, LineSolver<3>(job, {}));
  }
}

}  // namespace fitline::FITLINE_ISA
