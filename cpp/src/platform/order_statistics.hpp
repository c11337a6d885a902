// Order statistics on arrays that have kLanes spare doubles after their end.
#pragma once

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// Writes the lanes of `mask` to `out`, with rubbish after them, and returns how many they are.
FITLINE_INLINE int store_where(PackMask mask, Pack values, double* out) {
  if constexpr (kLanes == 8) {
    xsimd::compress(values, mask).store_unaligned(out);
    return count_true(mask);
  } else {
    // Only AVX-512 compresses in one instruction.
    const auto lanes = to_lanes(values);
    const auto bits = mask.mask();
    int count = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
      out[count] = lanes[lane];
      count += static_cast<int>((bits >> lane) & 1U);
    }
    return count;
  }
}

// The value that would stand at `rank` (from 0) if the values were sorted. Overwrites them.
inline double select_rank(double* values, Index count, Index rank) {
  while (true) {
    const double a = values[count / 4];
    const double b = values[count / 2];
    const double c = values[count - 1 - count / 4];
    const double pivot = max(min(a, b), min(max(a, b), c));
    Pack(kNaN).store_unaligned(values + count);  // on neither side
    Index less = 0;
    Index greater = 0;
    for (Index i = 0; i < count; i += kLanes) {
      less += count_true(load_pack(values + i) < pivot);
      greater += count_true(load_pack(values + i) > pivot);
    }
    if (rank >= less && rank < count - greater) return pivot;
    const double side = rank < less ? 1 : -1;
    if (rank >= less) rank -= count - greater;
    Index kept = 0;
    for (Index i = 0; i < count; i += kLanes) {
      const Pack pack = load_pack(values + i);
      kept += store_where(pack * side < pivot * side, pack, values + kept);
    }
    count = kept;
  }
}

}  // namespace fitline::FITLINE_ISA
