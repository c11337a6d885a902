// A line on trial, and where points stand beside it.
#pragma once

#include "moments/moments.hpp"
#include "solvers/eigen.hpp"

namespace fitline::FITLINE_ISA {

// Where kLanes points stand beside a line.
template <int D>
struct Offsets {
  Pack along;
  Vec<Pack, D - 1> across;
  Pack distance2;
};

template <int D>
struct TrialLine {
  SplitPoint<double, D> point;
  Vec<double, D> direction;
  std::array<Vec<double, D>, D - 1> across;
  double spread = 0;  // of the points that it was fitted to; 0 for a line through two points

  TrialLine(const SplitPoint<double, D>& origin, const Vec<double, D>& unit_direction)
      : point(origin), direction(unit_direction) {
    if constexpr (D == 2) {
      across[0] = {-direction[1], direction[0]};
    } else {
      across = plane_across(direction);
    }
  }

  // A distance within the rounding of its own arithmetic is 0, so exact fits are seen as such.
  [[nodiscard]] FITLINE_INLINE Offsets<D> offsets(Vec<Pack, D> p) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) p[j] = (p[j] - point.high[j]) - point.low[j];
    const auto component = [&](const Vec<double, D>& axis) {
      Pack sum = p[0] * axis[0];
      UNROLLED_FOR (int j = 1; j < D; ++j) sum = mul_add(p[j], Pack(axis[j]), sum);
      return sum;
    };
    Vec<Pack, D - 1> off;
    UNROLLED_FOR (int k = 0; k < D - 1; ++k) off[k] = component(across[k]);
    const Pack along = component(direction);
    const Pack distance2 = dot(off, off);
    const Pack rounding = mul_add(along, along, Pack(spread * spread)) * (64 * kEpsilon * kEpsilon);
    return {along, off, select(distance2 > rounding, distance2, 0.0)};
  }
};

}  // namespace fitline::FITLINE_ISA
