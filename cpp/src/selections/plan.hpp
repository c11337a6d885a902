// Which rows go into which fit.
#pragma once

#include <mutex>
#include <vector>

#include "input/source.hpp"
#include "platform/team.hpp"

namespace fitline {

struct Selection {
  enum class Kind : std::uint8_t {
    stack,     // each set of the source, whole
    segments,  // rows offsets[i] to offsets[i + 1], or those places of `index`
    lists,     // the `length` rows that line i of the matrix `index` names
    windows,   // the `length` rows that end at row i
    nearest,   // the `length` points nearest to query i
    within,    // the points within `radius` of query i
    stored,    // no rows: the moments saved in `state`
  };

  Kind kind = Kind::stack;
  Index fits = 1;
  Index length = 0;
  const Index* offsets = nullptr;
  Column index = {};
  Index list_stride = 0;
  Index min_count = 0;
  double radius = 0;
  const Source* queries = nullptr;  // null for the points themselves
  const double* state = nullptr;

  // The two below serve the kinds whose rows are known without a search.
  [[nodiscard]] Rows rows_of(Index fit) const {
    if (kind == Kind::stack) return {fit, 0, length};
    if (kind == Kind::segments)
      return {0, offsets[fit], offsets[fit + 1] - offsets[fit], index ? &index : nullptr};
    if (kind == Kind::windows) {
      const Index count = std::min(length, fit + 1);
      return {0, fit + 1 - count, count};
    }
    return {0, 0, length, &index, fit * list_stride};
  }

  // The cost of fits 0 to fit - 1, in summed points.
  [[nodiscard]] double work_before(Index fit) const {
    constexpr double kSolveCost = 64;
    const double rows = kind == Kind::segments
                            ? static_cast<double>(offsets[fit] - offsets[0])
                            : static_cast<double>(fit) * static_cast<double>(length);
    return rows + kSolveCost * static_cast<double>(fit);
  }
};

// A set with more rows than this gets the whole team.
inline constexpr Index kGiantSet = Index{1} << 19;

// Cuts the fits into runs of equal work, at places that do not depend on the number of threads.
// Each run gets its own worker = hire(), then worker.add(fit, rows) for each fit, then
// worker.finish(). `effort` is the cost of a row, in summed points.
template <class Hire>
void share_fits(const Selection& selection, Team& team, double effort, const Hire& hire) {
  const double work = selection.work_before(selection.fits);
  const auto tasks =
      static_cast<Index>(std::min(work * effort / 0x1p17 + 1, static_cast<double>(selection.fits)));
  const auto cut = [&](Index task) {
    if (task == 0 || task == tasks) return task == 0 ? 0 : selection.fits;
    const double before = work * static_cast<double>(task) / static_cast<double>(tasks);
    Index low = 0;
    for (Index high = selection.fits; low < high;) {
      const Index middle = low + (high - low) / 2;
      if (selection.work_before(middle) < before) {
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
      const Rows rows = selection.rows_of(fit);
      if (rows.count <= kGiantSet) {
        worker.add(fit, rows);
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
    worker.add(fit, selection.rows_of(fit));
    worker.finish();
  }
}

// Calls solve(fit, rows) for each fit: the route of solvers that need more than moments.
template <class Solve>
void for_each_set(const Selection& selection, Team& team, double effort, const Solve& solve) {
  struct Worker {
    const Solve* solver;
    void add(Index fit, const Rows& rows) const { (*solver)(fit, rows); }
    void finish() const {}
  };
  share_fits(selection, team, effort, [&] { return Worker{&solve}; });
}

}  // namespace fitline
