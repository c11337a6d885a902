// The moments of rows of a source.
#pragma once

#include <span>

#include "input/source.hpp"
#include "moments/moments.hpp"
#include "platform/team.hpp"

namespace fitline::FITLINE_ISA {

// One set of any size, in one trip through memory.
template <int D>
Moments<double, D> measure(const Source& source, const Rows& rows, Team& team);

// Up to kLanes sets of at most kLaneRows rows, side by side.
template <int D>
Moments<Pack, D> measure_lanes(const Source& source, std::span<const Rows> sets);

}  // namespace fitline::FITLINE_ISA
