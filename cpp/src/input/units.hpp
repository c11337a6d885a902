// Units that let values from 1e-300 to 1e300 be squared.
#pragma once

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// Values of this size are used as they are. Others get a power of two as their unit.
inline constexpr double kLeastPlain = 0x1p-100;
inline constexpr double kMostPlain = 0x1p100;

template <class V>
FITLINE_INLINE Mask<V> is_plain(V magnitude) {
  return magnitude == V(0) || (magnitude >= V(kLeastPlain) && magnitude <= V(kMostPlain));
}

template <class V>
FITLINE_INLINE V unit_for(V magnitude) {
  return select(is_plain(magnitude), V(1), binade(magnitude));
}

}  // namespace fitline::FITLINE_ISA
