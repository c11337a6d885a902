// The fits that give a Regression. The form of the records says which.
#include "kernels/entry_points.hpp"
#include "kernels/solving.hpp"
#include "solvers/errors/errors.hpp"

namespace fitline::FITLINE_ISA {

void fit_regressions(const Call& call) {
  const Form& form = call.records.form();
  const Assumptions assumed(form.model);
  if (form.kind == Kind::york) {
    solve_from_rows<2>(call, 150,
                       [&](const Set<2>& set) { return solve_york(form.model.scale, set); });
  } else if (form.model.errors == Errors::jackknife) {
    solve_from_rows<2>(call, 20,
                       [&](const Set<2>& set) { return solve_with_jackknife(assumed, set); });
  } else {
    solve_from_moments<2>(call, RegressionFormula{{}, assumed, form.brief});
  }
}

}  // namespace fitline::FITLINE_ISA
