// Picks the solver for points with errors: on the moments, side by side, or one set at a time.
#include "kernels/entry_points.hpp"
#include "kernels/solving.hpp"
#include "solvers/errors/errors.hpp"
#include "solvers/errors/shared.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
void fit_in(const Call& call) {
  const Job& job = call.job;
  const bool shared = job.source.rows > 0 && job.source.sets > 0 && job.source.shares_others();
  const auto errors = shared ? deviations_at<D>(job.source, 0, 0) : std::nullopt;
  // For very short sets, a regression on their rows takes less time than their moments.
  const bool regresses = errors && job.source.width != kCovarianceWidth<D> &&
                         std::ranges::count(errors->sigma, 0) == 1 &&
                         job.plan.kind == Plan::Kind::stack && job.plan.length <= 8 &&
                         job.plan.fits >= kLanes;
  if (errors && largest_magnitude(errors->sigma) > 0 && !regresses)
    return solve_from_moments<D>(call, SharedErrorsFormula<D>(call.records.form(), *errors));
  const Form& form = call.records.form();
  const auto side_by_side = [&](std::span<const Rows> sets, const Conditions<Pack, D>& conditions) {
    return solve_lanes_with_errors<D>(form, job.source, sets, conditions);
  };
  const auto alone = [&](const Set<D>& set) { return solve_with_errors(form, set); };
  if (job.plan.lists_rows()) return solve_in_lanes<D>(call, side_by_side, alone);
  if (job.plan.fits > 0) {
    throw std::invalid_argument(
        "with Neighbors(k=) or Neighbors(radius=), sigma or covariance must be the same for all "
        "points, valid and not zero; for errors that differ, pass indices");
  }
}

}  // namespace

void fit_lines_with_errors(const Call& call) {
  call.job.source.dims == 2 ? fit_in<2>(call) : fit_in<3>(call);
}

}  // namespace fitline::FITLINE_ISA
