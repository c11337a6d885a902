// All the lines in a cloud, or along a scan or contour.
#pragma once

#include "fitline/line.hpp"

namespace fitline {

// Each line is the `fit` of its own rows, and each of those lies within the threshold of it. The
// lines come set by set. A set with a NaN, under NanPolicy::propagate, has one line of that status.
struct FoundLines : Many<Line> {
  using Many::Many;

  std::vector<Index> sets;   // of each line
  std::vector<double> ends;  // of the stretch that each line's rows cover, along its direction
};

// Both take only `Sets` and `Segments`, and no `through`. `labels` has a place for each row of each
// set, which receives the position of the row's line, or -1.

// For points in no order. Within a set, the most populous line comes first.
FoundLines find_lines(const Points& points, const FindOptions& search, std::span<Index> labels,
                      const Selection& by = Sets(), const LineOptions& options = {});

// For points in order. Each line is a run of rows, less the strays among them.
FoundLines split_lines(const Points& points, const SplitOptions& split, std::span<Index> labels,
                       const Selection& by = Sets(), const LineOptions& options = {});

}  // namespace fitline
