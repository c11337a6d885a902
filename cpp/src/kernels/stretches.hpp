// Work on each row of each set of a stack, shared among a team.
#pragma once

#include "input/source.hpp"
#include "platform/team.hpp"

namespace fitline {

// Calls visit(rows, done) for stretches of at most `longest` rows of one set, where `done` counts
// the rows before them in C order. `effort` is the cost of a row, in summed points.
template <class Visit>
void for_each_stretch(Index sets, Index rows, Index longest, double effort, Team& team,
                      const Visit& visit) {
  const Index total = sets * rows;
  const Index task_rows =
      std::max<Index>(2048, static_cast<Index>(0x1p17 / std::max(effort, 4.0)) / longest * longest);
  team.run(ceil_div(total, task_rows), effort * static_cast<double>(total), [&](Index task) {
    const Index end = std::min(total, (task + 1) * task_rows);
    Index done = task * task_rows;
    for (Index set = done / rows; done < end; set += done == (set + 1) * rows ? 1 : 0) {
      const Rows part = Rows{set, 0, rows}.part(done - set * rows, std::min(longest, end - done));
      visit(part, done);
      done += part.count;
    }
  });
}

}  // namespace fitline
