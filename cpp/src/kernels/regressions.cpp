#include "solvers/regression.hpp"

#include "kernels/entry_points.hpp"

namespace fitline::FITLINE_ISA {

template class FormulaSolver<2, RegressionFormula>;

void regress(const Job& job, const RegressionOptions& options) {
  if (options.jackknife) {
    for_each_set(job.selection, job.team, 20,
                 [&](Index fit, const Rows& rows) { jackknife(job, options, fit, rows); });
  } else {
    solve_selection<2>(
        job, RegressionSolver(job, {{}, options, job.table.columns == RegressionColumns::kBrief}));
  }
}

}  // namespace fitline::FITLINE_ISA
