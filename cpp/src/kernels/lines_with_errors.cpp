// Picks the solver for points with errors: on the moments, side by side, or one set at a time.
#include "input/gather.hpp"
#include "kernels/entry_points.hpp"
#include "kernels/solving.hpp"
#include "solvers/errors/errors.hpp"
#include "solvers/errors/shared.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
class ErrorFitter {
 public:
  explicit ErrorFitter(const Call& call)
      : job_(call.job), form_(call.records.form()), ledger_(call) {}

  void add(Index fit, const Rows& rows) {
    if (rows.count > kLongestInLane || rows.count == 0) return solve_alone(fit, rows);
    sets_[waiting_.count] = rows;
    if (waiting_.add(fit)) finish();
  }

  void finish() {
    if (waiting_.count == 0) return;
    SplitPoint<Pack, D> through;
    const LaneRecords<D> lanes =
        solve_lanes_with_errors<D>(form_, job_.source, std::span(sets_.data(), waiting_.count),
                                   ledger_.conditions(waiting_, through));
    ledger_.store(lanes.records, waiting_);
    for (auto left = (first_lanes(waiting_.count) && !lanes.solved).mask(); left != 0;
         left &= left - 1)
      solve_alone(waiting_.fit(std::countr_zero(left)), sets_[std::countr_zero(left)]);
    waiting_.count = 0;
  }

 private:
  void solve_alone(Index fit, const Rows& rows) const {
    SplitPoint<double, D> through;
    const Set<D> set{job_.source, rows, ledger_.conditions(fit, through), job_.team};
    ledger_.store(solve_with_errors(form_, set), fit);
  }

  const Job& job_;
  const Form& form_;
  Ledger<D> ledger_;
  Places waiting_;
  std::array<Rows, kLanes> sets_;
};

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
  if (!job.plan.searches())
    return share_fits(job.plan, job.team, 20, [&] { return ErrorFitter<D>(call); });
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
