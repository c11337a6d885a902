// Order statistics on arrays that have kLanes spare doubles after their end.
#pragma once

#include <span>

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// Writes the lanes of `mask` to `out`, with rubbish after them, and returns how many they are.
FITLINE_INLINE int store_where(PackMask mask, Pack values, double* out) {
  if constexpr (kLanes == 8) {
    xsimd::compress(values, mask).store_unaligned(out);
    return count_true(mask);
  } else if constexpr (kLanes == 4) {
    // Only AVX-512 compresses in one instruction. AVX2 looks up the order of the half lanes.
    using Halves = xsimd::batch<std::uint32_t>;
    alignas(32) static constexpr auto kOrders = [] {
      std::array<std::array<std::uint32_t, 8>, 16> orders = {};
      for (std::uint32_t bits = 0; bits < 16; ++bits) {
        for (std::uint32_t half = 0, kept = 0; half < 8; ++half) {
          if ((bits >> (half / 2) & 1U) != 0) orders[bits][kept++] = half;
        }
      }
      return orders;
    }();
    const Halves order = Halves::load_aligned(kOrders[mask.mask()].data());
    xsimd::bitwise_cast<double>(xsimd::swizzle(xsimd::bitwise_cast<float>(values), order))
        .store_unaligned(out);
    return count_true(mask);
  } else {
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

FITLINE_INLINE double median_of_three(double a, double b, double c) {
  return max(min(a, b), min(max(a, b), c));
}

// The value that would stand at `rank` (from 0) if the values were sorted. Overwrites them.
inline double select_rank(double* values, Index count, Index rank) {
  while (true) {
    const double pivot =
        median_of_three(values[count / 4], values[count / 2], values[count - 1 - count / 4]);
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

// The same for several ranks in order, which count from `before`. It overwrites both arrays.
inline void select_ranks(double* values, double* scratch, Index count, std::span<const Index> ranks,
                         double* out, Index before = 0) {
  constexpr Index kFew = 16;
  while (count > kFew) {
    const double pivot =
        median_of_three(values[count / 4], values[count / 2], values[count - 1 - count / 4]);
    Pack(kNaN).store_unaligned(values + count);
    Index less = 0;
    Index greater = 0;
    for (Index i = 0; i < count; i += kLanes) {
      const Pack pack = load_pack(values + i);
      greater += store_where(pack > pivot, pack, scratch + greater);
      less += store_where(pack < pivot, pack, values + less);
    }
    std::size_t low = 0;
    std::size_t high = 0;
    for (const Index rank : ranks) {
      low += rank - before < less ? 1 : 0;
      high += rank - before < count - greater ? 1 : 0;
    }
    if (low == ranks.size()) {
      count = less;
      continue;
    }
    if (low > 0) select_ranks(values, scratch + greater, less, ranks.first(low), out, before);
    std::fill(out + low, out + high, pivot);
    if (high == ranks.size()) return;
    ranks = ranks.subspan(high);
    out += high;
    before += count - greater;
    count = greater;
    std::swap(values, scratch);
  }

  // Each rank has the greatest value that has no more than that many below it.
  Pack(kNaN).store_unaligned(values + count);
  std::array<Pack, kFew / kLanes> below;
  for (Index i = 0; i < count; i += kLanes) {
    Pack tally = 0.0;
    for (Index k = 0; k < count; ++k)
      tally += select(Pack(values[k]) < load_pack(values + i), Pack(1.0), 0.0);
    below[i / kLanes] = tally;
  }
  for (const Index rank : ranks) {
    Pack found = -kInfinity;
    for (Index i = 0; i < count; i += kLanes) {
      const Pack pack = load_pack(values + i);
      found = select(below[i / kLanes] <= static_cast<double>(rank - before) && pack > found, pack,
                     found);
    }
    *out++ = xsimd::reduce_max(found);
  }
}

}  // namespace fitline::FITLINE_ISA
