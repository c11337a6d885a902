// The most likely line through points that each have their own errors. The source's columns are
// as deviations.hpp describes.
#pragma once

#include "solvers/errors/solution.hpp"
#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {

RegressionRecord solve_york(const TimeScale& scale, const Set<2>& set);

// Any one set. In 2D this is York's line.
template <int D>
ErrorRecord<double, D> solve_with_errors(const Form& form, const Set<D>& set);

template <class Record>
struct Solved {
  Record records;
  PackMask solved;
};

template <int D>
using LaneRecords = Solved<ErrorRecord<Pack, D>>;
using YorkRecords = Solved<Vec<Pack, RegressionColumns::kFull>>;

// Up to kLanes short sets, side by side. It leaves any set that is at all unusual unsolved.
template <int D>
LaneRecords<D> solve_lanes_with_errors(const Form& form, const Source& source,
                                       std::span<const Rows> sets,
                                       const Conditions<Pack, D>& conditions);
YorkRecords solve_york_lanes(const TimeScale& scale, const Source& source,
                             std::span<const Rows> sets, const Conditions<Pack, 2>& conditions);

}  // namespace fitline::FITLINE_ISA
