// The fits that give a Regression. The form of the records says which.
#include "kernels/entry_points.hpp"
#include "kernels/solving.hpp"
#include "solvers/errors/errors.hpp"
#include "solvers/ranks/ranks.hpp"

namespace fitline::FITLINE_ISA {

void fit_regressions(const Call& call) {
  const Form& form = call.records.form();
  const Assumptions assumed(form.model);
  if (form.kind == Kind::york) {
    const auto side_by_side = [&](std::span<const Rows> sets, const Conditions<Pack, 2>& held) {
      return solve_york_lanes(form.model.scale, call.job.source, sets, held);
    };
    const auto alone = [&](const Set<2>& set) { return solve_york(form.model.scale, set); };
    call.job.plan.fits > 1 ? solve_in_lanes<2>(call, side_by_side, alone)
                           : solve_from_rows<2>(call, 150, alone);
  } else if (form.model.method == Method::weighted_deming) {
    solve_from_rows<2>(call, 500,
                       [&](const Set<2>& set) { return solve_weighted_deming(assumed, set); });
  } else if (form.model.errors == Errors::ar1) {
    solve_from_rows<2>(call, 20, [&](const Set<2>& set) { return solve_with_ar1(assumed, set); });
  } else if (form.model.errors == Errors::jackknife) {
    solve_from_rows<2>(call, 20,
                       [&](const Set<2>& set) { return solve_with_jackknife(assumed, set); });
  } else {
    solve_from_moments<2>(call, RegressionFormula{{}, assumed, form.brief});
  }
}

void fit_rank_regressions(const Call& call, double quantile) {
  solve_from_rows_by<2>(call, 40, [&] { return RankSolver(call.records.form(), quantile); });
}

}  // namespace fitline::FITLINE_ISA
