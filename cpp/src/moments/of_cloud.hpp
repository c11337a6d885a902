// The scatter of a Cloud, and the way back from its units.
#pragma once

#include "input/cloud.hpp"
#include "moments/moments.hpp"
#include "moments/sheared_sums.hpp"

namespace fitline::FITLINE_ISA {

// With the prior weights.
template <int D>
Scatter<double, D> scatter_of(const Cloud<D>& cloud) {
  if (cloud.count == 0) return Scatter<double, D>::empty();
  Scatter<double, D> scatter =
      settle(WeightedPoints<D>{cloud.reader(), {}, cloud.prior, cloud.padded()},
             Scatter<double, D>::empty(cloud.point(0)));
  scatter.count = static_cast<double>(cloud.count);
  return scatter;
}

// A scatter that was taken in the cloud's placement, in the terms of its source.
template <int D>
Moments<double, D> restored(const Cloud<D>& cloud, const Scatter<double, D>& scatter) {
  const Placement<D>& placement = cloud.placement;
  Moments<double, D> moments{scatter, filled<D>(placement.unit), 1};
  moments.flaws = cloud.flaws;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    if (placement.anchor[j] == 0) continue;
    advance(moments.centre[j] = placement.anchor[j] / placement.unit, moments.centre_low[j],
            scatter.centre[j]);
  }
  return moments;
}

}  // namespace fitline::FITLINE_ISA
