// From points to a Scatter, to full accuracy.
//
// Sums of products lose digits unless they are taken in a frame that is centred on the points and
// sheared to follow them. Such a frame is itself a Scatter. So we sum in a guessed frame, and
// where the sums show that the guess was poor, sum again in the frame that they gave.
#pragma once

#include "fitline/simd/readers.hpp"
#include "fitline/simd/scatter.hpp"

namespace fitline::FITLINE_ISA {

template <class V, int D>
struct Sums {
  V weight = 0.0;
  Vec<V, D> first = filled<D>(V(0));
  Vec<V, lower(D, 0)> second = filled<lower(D, 0)>(V(0));

  FITLINE_INLINE void add(const Vec<V, D>& v, const Vec<V, D>& weighted) {
    for (int j = 0; j < D; ++j) {
      first[j] += weighted[j];
      for (int k = 0; k <= j; ++k) second[lower(j, k)] = mul_add(weighted[j], v[k], second[lower(j, k)]);
    }
  }

  FITLINE_INLINE void add(const Sums& other) {
    weight += other.weight;
    for (int j = 0; j < D; ++j) first[j] += other.first[j];
    for (int j = 0; j < lower(D, 0); ++j) second[j] += other.second[j];
  }
};

template <int D>
struct Frame {
  Vec<Pack, D> centre;
  Vec<Pack, D> centre_low;
  Vec<Pack, below(D, 0)> shear;

  template <class V>
  FITLINE_INLINE explicit Frame(const Scatter<V, D>& s) {
    for (int j = 0; j < D; ++j) {
      centre[j] = s.centre[j];
      centre_low[j] = s.centre_low[j];
    }
    for (int j = 0; j < below(D, 0); ++j) shear[j] = s.shear[j];
  }

  // L⁻¹ (point - centre), where `centre_less_low` is centre_low less the point's own low part.
  [[nodiscard]] FITLINE_INLINE Vec<Pack, D> place(Vec<Pack, D> point,
                                                  const Vec<Pack, D>& centre_less_low) const {
    for (int j = 0; j < D; ++j) {
      point[j] = (point[j] - centre[j]) - centre_less_low[j];
      for (int k = 0; k < j; ++k) point[j] = mul_sub(shear[below(j, k)], point[k], point[j]);
    }
    return point;
  }
};

// `count` points of weight 1.
template <class Reader>
struct EvenPoints {
  static constexpr int kDims = Reader::kDims;
  static constexpr bool kWeighted = false;
  Reader reader;
  Index count;

  FITLINE_INLINE void add(Sums<Pack, kDims>& sums, const Frame<kDims>& frame, Index row) const {
    reader.prefetch(row + 2048);
    const auto v = frame.place(reader.load(row), frame.centre_low);
    sums.add(v, v);
  }

  FITLINE_INLINE void add_tail(Sums<Pack, kDims>& sums, const Frame<kDims>& frame, Index row) const {
    const auto v = select(first_lanes(count - row),
                          frame.place(load_tail(reader, row, count), frame.centre_low),
                          filled<kDims>(Pack(0.0)));
    sums.add(v, v);
  }
};

// Points with weights, padded with weight 0 to whole packs.
template <int D>
struct WeightedPoints {
  static constexpr int kDims = D;
  static constexpr bool kWeighted = true;
  Planes<double, D> reader;
  std::array<const double*, D> low;  // null where the values have no low part
  const double* weight;
  Index count;

  FITLINE_INLINE void add(Sums<Pack, D>& sums, const Frame<D>& frame, Index row) const {
    Vec<Pack, D> shift = frame.centre_low;
    for (int j = 0; j < D; ++j) {
      if (low[j] != nullptr) shift[j] -= load_pack(low[j] + row);
    }
    const Vec<Pack, D> v = frame.place(reader.load(row), shift);
    const Pack w = load_pack(weight + row);
    Vec<Pack, D> weighted;
    for (int j = 0; j < D; ++j) weighted[j] = w * v[j];
    sums.weight += w;
    sums.add(v, weighted);
  }
};

// Sums the packs at rows first, first + step, ... Short runs keep the rounding of a running sum
// small even when every term is the same.
template <class Points, int D = Points::kDims>
FITLINE_INLINE Sums<Pack, D> sum_packs(const Points& points, const Frame<D>& frame, Index first,
                                       Index step) {
  constexpr Index kRun = 32;
  const Index end = points.count - kLanes + 1;
  Sums<Pack, D> total;
  for (Index row = first; row < end;) {
    Sums<Pack, D> run;
    for (const Index stop = std::min(end, row + kRun * step); row < stop; row += step) {
      points.add(run, frame, row);
    }
    total.add(run);
  }
  return total;
}

// Turns `s` from the frame that `sums` were taken in into the points' own scatter. Returns where
// the frame was too poor for the result to be kept.
template <class V, int D>
FITLINE_INLINE Mask<V> refine(Scatter<V, D>& s, const Sums<V, D>& sums) {
  const auto frame = s.shear;
  const V inverse = inverse_or_zero(sums.weight);
  s.weight = sums.weight;

  Vec<V, D> mean;
  auto gram = sums.second;
  for (int j = 0; j < D; ++j) {
    mean[j] = sums.first[j] * inverse;
    V step = mean[j];
    for (int k = 0; k < j; ++k) step = mul_add(frame[below(j, k)], mean[k], step);
    advance(s.centre[j], s.centre_low[j], step);
    for (int k = 0; k <= j; ++k) gram[lower(j, k)] = mul_sub(sums.first[j], mean[k], gram[lower(j, k)]);
  }

  Mask<V> poor(false);
  for (int k = 0; k < D; ++k) {
    const V raw = sums.second[lower(k, k)];
    s.pivot[k] = gram[lower(k, k)];
    const V squares = s.squares(k);
    // A pivot that is only rounding must not be divided by.
    V noise = mul_add(raw, V(8 * kEpsilon), V(kLeastPivot));
    if (k > 0 && k < D - 1) noise = mul_add(squares, V(kEpsilon * kEpsilon), noise);
    const auto live = !(s.pivot[k] <= noise);
    const V inverse_pivot = select(live, V(1) / s.pivot[k], V(0));
    s.pivot[k] = select(live, s.pivot[k], V(0));

    // Column k of (the frame's L) * (the L of the sums).
    Vec<V, D> slope;
    for (int j = k + 1; j < D; ++j) {
      slope[j] = gram[lower(j, k)] * inverse_pivot;
      V change = slope[j];
      for (int i = k + 1; i < j; ++i) change = mul_add(frame[below(j, i)], slope[i], change);
      s.shear[below(j, k)] = select(live, frame[below(j, k)] + change, V(0));
      for (int i = k + 1; i <= j; ++i) gram[lower(j, i)] = mul_sub(slope[j], gram[lower(i, k)], gram[lower(j, i)]);
    }

    // The direction needs terms no larger than the points' own spread; the RMS needs a pivot that
    // is not a small difference, unless its error is below ε times that spread anyway.
    V terms = raw;
    for (int i = 0; i < k; ++i) {
      terms = mul_add(frame[below(k, i)] * sums.second[lower(i, i)], frame[below(k, i)], terms);
    }
    poor = poor || terms > V(4) * squares || raw > mul_add(V(4096), s.pivot[k], V(kEpsilon / 8) * squares);
  }
  return poor;
}

// Two rounds are usual. Each gains some 16 digits on the centre, however far the first guess.
inline constexpr int kMostRounds = 12;

// The scatter of one set of points, given a guess `s` at their frame. The counts are left alone.
template <class Points, int D = Points::kDims>
Scatter<double, D> settle(const Points points, Scatter<double, D> s) {
  // The first frame comes from a sample, where that saves work.
  constexpr Index kSamplePacks = 32 / kLanes;
  const Index spacing = points.count / (kSamplePacks * kLanes);
  bool sampling = spacing >= 3;
  for (int round = 0; round < kMostRounds; ++round) {
    const Frame<D> frame(s);
    const Index first = sampling ? spacing / 2 * kLanes : 0;
    const Index step = sampling ? spacing * kLanes : kLanes;
    Sums<Pack, D> packs = sum_packs(points, frame, first, step);
    if constexpr (!Points::kWeighted) {
      const Index tail = points.count % kLanes;
      if (!sampling && tail != 0) points.add_tail(packs, frame, points.count - tail);
    }
    Sums<double, D> sums{xsimd::reduce_add(packs.weight), across_lanes(packs.first), across_lanes(packs.second)};
    if constexpr (!Points::kWeighted) {
      sums.weight = static_cast<double>(
          sampling ? ceil_div(points.count - kLanes + 1 - first, step) * kLanes : points.count);
    }
    if (!refine(s, sums) && !sampling) break;
    sampling = false;
  }
  return s;
}

// The same for a set in each lane. A lane's result does not depend on its neighbours.
template <int D>
Scatter<Pack, D> settle_lanes(const WeightedPoints<D> points, Scatter<Pack, D> s) {
  PackMask open(true);
  for (int round = 0; round < kMostRounds && any(open); ++round) {
    Scatter<Pack, D> next = s;
    const PackMask poor = refine(next, sum_packs(points, Frame<D>(s), 0, kLanes));
    zip_scatter(s, next, [&](Pack& old, Pack fresh) { old = select(open, fresh, old); });
    open = open && poor;
  }
  return s;
}

}  // namespace fitline::FITLINE_ISA
