// Shares the fits of a plan among the threads of a team.
#pragma once

#include <mutex>
#include <vector>

#include "selections/plan.hpp"

namespace fitline {

// A set with more rows than this gets the whole team.
inline constexpr Index kGiantSet = Index{1} << 19;

// Cuts the fits into runs of equal work, at places that do not depend on the number of threads.
// Each run gets its own worker = hire(), then worker.add(fit, rows) for each fit, then
// worker.finish(). `effort` is the cost of a row, in summed points.
template <class Hire>
void share_fits(const Plan& plan, Team& team, double effort, const Hire& hire) {
  const double work = plan.work_before(plan.fits);
  const auto tasks =
      static_cast<Index>(std::min(work * effort / 0x1p17 + 1, static_cast<double>(plan.fits)));
  const auto cut = [&](Index task) {
    if (task == 0 || task == tasks) return task == 0 ? 0 : plan.fits;
    const double before = work * static_cast<double>(task) / static_cast<double>(tasks);
    Index low = 0;
    for (Index high = plan.fits; low < high;) {
      const Index middle = low + (high - low) / 2;
      if (plan.work_before(middle) < before) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  };

  std::mutex mutex;
  std::vector<Index> giants;
  team.run(tasks, work * effort, [&](Index task) {
    auto worker = hire();
    for (Index fit = cut(task), last = cut(task + 1); fit < last; ++fit) {
      const Rows rows = plan.rows_of(fit);
      if (rows.count <= kGiantSet) {
        worker.add(plan.result_of(fit), rows);
      } else {
        const std::scoped_lock lock(mutex);
        giants.push_back(fit);
      }
    }
    worker.finish();
  });

  std::ranges::sort(giants);
  for (const Index fit : giants) {
    auto worker = hire();
    worker.add(plan.result_of(fit), plan.rows_of(fit));
    worker.finish();
  }
}

// Calls solve(fit, rows) for each fit: the route of solvers that need more than moments.
template <class Solve>
void for_each_set(const Plan& plan, Team& team, double effort, const Solve& solve) {
  struct Worker {
    const Solve* solver;
    void add(Index fit, const Rows& rows) const { (*solver)(fit, rows); }
    void finish() const {}
  };
  share_fits(plan, team, effort, [&] { return Worker{&solve}; });
}

}  // namespace fitline
