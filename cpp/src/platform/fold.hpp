// A long pass, cut into tasks and combined in an order that depends on its length alone.
#pragma once

#include <vector>

#include "platform/team.hpp"

namespace fitline {

inline constexpr Index kChunkRows = 32768;

// Takes part(first, count) of each chunk of `rows` rows, and joins the parts pairwise with
// combine(into, other). `effort` is the cost of a row, in summed points.
template <class Part, class Combine>
auto fold_chunks(Index rows, Team& team, double effort, const Part& part, const Combine& combine,
                 Index most_tasks = 4096) {
  if (rows <= kChunkRows) return part(Index{0}, rows);
  const Index length = kChunkRows * ceil_div(rows, kChunkRows * most_tasks);
  const Index tasks = ceil_div(rows, length);
  std::vector<decltype(part(rows, rows))> parts(tasks);
  team.run(tasks, static_cast<double>(rows) * effort, [&](Index task) {
    parts[task] = part(task * length, std::min(length, rows - task * length));
  });
  for (Index step = 1; step < tasks; step *= 2) {
    for (Index i = 0; i + step < tasks; i += 2 * step) combine(parts[i], parts[i + step]);
  }
  auto whole = std::move(parts[0]);
  return whole;
}

// The same, for parts that are arrays of sums.
template <class Part>
auto sum_chunks(Index rows, Team& team, double effort, const Part& part) {
  return fold_chunks(rows, team, effort, part, [](auto& into, const auto& other) {
    for (std::size_t i = 0; i < into.size(); ++i) into[i] += other[i];
  });
}

}  // namespace fitline
