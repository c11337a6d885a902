// Order statistics on arrays that have kLanes spare doubles after their end.
#pragma once

#include <span>

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// Writes the lanes of `mask` to `out`, with rubbish after them, and returns how many they are.
FITLINE_INLINE int store_where(PackMask mask, Pack values, double* out) {
#if defined(__AVX512F__)
  xsimd::compress(values, mask).store_unaligned(out);
#elif defined(__AVX2__)
  // It looks up the order of the half lanes. xsimd's swizzle would take five instructions.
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
  Pack(_mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(values), order)))
      .store_unaligned(out);
#else
  const auto lanes = to_lanes(values);
  const auto bits = mask.mask();
  for (int lane = 0; lane < kLanes; ++lane) {
    *out = lanes[lane];
    out += (bits >> lane) & 1U;
  }
#endif
  return count_true(mask);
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
    for (Index k = 0; k < count; ++k) tally += Pack(Pack(values[k]) < load_pack(values + i));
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

template <std::size_t N>
std::array<Index, N> counts_below(double* values, Index count,
                                  const std::array<double, N>& limits) {
  Pack(kNaN).store_unaligned(values + count);
  auto tallies = filled<N>(Pack(0.0));
  for (Index i = 0; i < count; i += kLanes) {
    const Pack pack = load_pack(values + i);
    UNROLLED_FOR (std::size_t j = 0; j < N; ++j) tallies[j] += Pack(pack < limits[j]);
  }
  std::array<Index, N> counts;
  UNROLLED_FOR (std::size_t j = 0; j < N; ++j)
    counts[j] = static_cast<Index>(xsimd::reduce_add(tallies[j]));
  return counts;
}

// As select_ranks, for four ranks of which the middle two are neighbours. Counting is much cheaper
// than partitioning, so it homes in on each by Newton's method, and keeps only the values nearby.
inline void select_median_and_limits(double* values, double* scratch, Index count,
                                     std::array<Index, 4> ranks, double* out) {
  constexpr Index kSample = 16;
  constexpr Index kNear = 10;  // ranks
  const auto select_plainly = [&] { select_ranks(values, scratch, count, ranks, out); };
  if (count < 256) return select_plainly();

  Vec<double, 3> aims;
  for (Index i = 0; i < kSample; ++i) scratch[i] = values[(2 * i + 1) * count / (2 * kSample)];
  select_ranks(scratch, scratch + 2 * kSample, kSample, std::array<Index, 3>{4, 8, 11},
               aims.data());
  const std::array<Index, 3> targets = {ranks[0], ranks[2], ranks[3]};
  double spacing = 0;
  Index miss = count;
  for (int round = 0; miss > kNear; ++round) {
    const std::array<Index, 3> below = counts_below(values, count, aims);
    if (round == 6 || below[2] <= below[0]) return select_plainly();
    spacing = (aims[2] - aims[0]) / static_cast<double>(below[2] - below[0]);
    miss = 0;
    for (int j = 0; j < 3; ++j) {
      aims[j] += spacing * static_cast<double>(targets[j] - below[j]);
      miss = std::max(miss, std::abs(targets[j] - below[j]));
    }
  }

  Vec<double, 3> lows;
  Vec<double, 3> highs;
  for (int j = 0; j < 3; ++j) {
    lows[j] = aims[j] - 0.75 * kNear * spacing;
    highs[j] = aims[j] + 0.75 * kNear * spacing;
  }
  Index kept = 0;
  for (Index i = 0; i < count; i += kLanes) {
    const Pack pack = load_pack(values + i);
    PackMask near(false);
    UNROLLED_FOR (int j = 0; j < 3; ++j) near = near || (pack >= lows[j] && pack < highs[j]);
    kept += store_where(near, pack, scratch + kept);
  }
  const auto before = counts_below(values, count, lows);
  const auto firsts = counts_below(scratch, kept, lows);
  const auto ends = counts_below(scratch, kept, highs);
  std::array<Index, 4> places;
  for (int i = 0; i < 4; ++i) {
    const int j = (i + 1) / 2;
    places[i] = ranks[i] - before[j] + firsts[j];
    if (places[i] < firsts[j] || places[i] >= ends[j]) return select_plainly();
  }
  select_ranks(scratch, values, kept, places, out);
}

}  // namespace fitline::FITLINE_ISA
