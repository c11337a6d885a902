// The moments of a screened block, whatever its weights and scale.
#pragma once

#include "input/block.hpp"
#include "moments/moments.hpp"
#include "moments/sheared_sums.hpp"

namespace fitline::FITLINE_ISA {

template <class V>
void rescale(Plane& plane, Index size, V unit) {
  const Pack factor = invert_binade(unit);
  for (Index place = 0; place < size; place += kLanes) {
    (load_pack(&plane[place]) * factor).store_aligned(&plane[place]);
  }
}

// Converts the block's first D columns to the units that they need, then sums them with
// settle_points(points, first frame).
template <class V, int D, int N, class Settle>
FITLINE_INLINE Moments<V, D> settle_in_units(Block<N>& block, V heaviest, Vec<V, D> guess,
                                             const Vec<V, D>& largest,
                                             const Settle& settle_points) {
  const V weight_unit = unit_for(heaviest);
  if (any(weight_unit != V(1))) rescale(block.weight, block.size, weight_unit);
  WeightedPoints<D> points{{}, {}, block.weight.data(), block.size};
  Vec<V, D> unit;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    points.reader.plane[j] = block.high[j].data();
    if (block.wide[j]) points.low[j] = block.low[j].data();
    unit[j] = unit_for(largest[j]);
    if (all(unit[j] == V(1))) continue;
    guess[j] *= invert_binade(unit[j]);
    rescale(block.high[j], block.size, unit[j]);
    if (block.wide[j]) rescale(block.low[j], block.size, unit[j]);
  }
  return {settle_points(points, Scatter<V, D>::empty(guess)), unit, weight_unit};
}

// For a block that holds one set. May rescale it.
template <int D, int N>
Moments<double, D> measure_screened(Block<N>& block, const Survey<N>& survey) {
  const auto weights = to_lanes(survey.heaviest);
  const auto lane = std::ranges::max_element(weights) - weights.begin();
  Vec<double, D> guess;
  Vec<double, D> largest;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    guess[j] = to_lanes(survey.heaviest_point[j])[lane];
    largest[j] = xsimd::reduce_max(survey.largest[j]);
  }
  Moments<double, D> m =
      settle_in_units<double, D>(block, weights[lane], guess, largest, settle<WeightedPoints<D>>);
  m.count = xsimd::reduce_add(survey.count);
  m.flaws = xsimd::reduce_add(survey.flaws);
  return m;
}

}  // namespace fitline::FITLINE_ISA
