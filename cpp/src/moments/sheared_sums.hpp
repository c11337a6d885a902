// From points to a Scatter, to full accuracy.
//
// Sums of products lose digits unless they are taken in a frame that is centred on the points and
// sheared to follow them. Such a frame is itself a Scatter. So we sum in a guessed frame, and
// where the sums show that the guess was poor, sum again in the frame that they gave.
#pragma once

#include "input/readers.hpp"
#include "moments/scatter.hpp"

namespace fitline::FITLINE_ISA {

template <class V, int D>
struct Sums {
  static constexpr int kProducts = lower(D, 0);
  V weight = 0.0;
  Vec<V, D> first = filled<D>(V(0));
  Vec<V, kProducts> second = filled<kProducts>(V(0));

  FITLINE_INLINE void add(const Vec<V, D>& v, const Vec<V, D>& weighted) {
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      first[j] += weighted[j];
      UNROLLED_FOR (int k = 0; k <= j; ++k)
        second[lower(j, k)] = mul_add(weighted[j], v[k], second[lower(j, k)]);
    }
  }

  FITLINE_INLINE void add(const Sums& other) {
    weight += other.weight;
    UNROLLED_FOR (int j = 0; j < D; ++j) first[j] += other.first[j];
    UNROLLED_FOR (int j = 0; j < kProducts; ++j) second[j] += other.second[j];
  }
};

template <int D>
struct Frame {
  static constexpr int kShears = below(D, 0);
  Vec<Pack, D> centre;
  Vec<Pack, D> centre_low;
  Vec<Pack, kShears> shear;

  template <class V>
  FITLINE_INLINE explicit Frame(const Scatter<V, D>& s) {
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      centre[j] = s.centre[j];
      centre_low[j] = s.centre_low[j];
    }
    UNROLLED_FOR (int j = 0; j < kShears; ++j) shear[j] = s.shear[j];
  }

  // L⁻¹ times a point's offset from the centre.
  [[nodiscard]] FITLINE_INLINE Vec<Pack, D> sheared(Vec<Pack, D> offset) const {
    UNROLLED_FOR (int j = 1; j < D; ++j) {
      UNROLLED_FOR (int k = 0; k < j; ++k)
        offset[j] = mul_sub(shear[below(j, k)], offset[k], offset[j]);
    }
    return offset;
  }
};

// `count` points of weight 1. The centre's low part costs time, and is seldom needed.
template <class Reader, bool HasLow = true>
struct EvenPoints {
  static constexpr int kDims = Reader::kDims;
  static constexpr bool kWeighted = false;
  Reader reader;
  Index count;

  [[nodiscard]] FITLINE_INLINE EvenPoints<Reader, false> without_low() const {
    return {reader, count};
  }

  FITLINE_INLINE void add(Sums<Pack, kDims>& sums, const Frame<kDims>& frame, Index row) const {
    reader.prefetch(row);
    const auto v = place(frame, reader.load(row));
    sums.add(v, v);
  }

  FITLINE_INLINE void add_tail(Sums<Pack, kDims>& sums, const Frame<kDims>& frame,
                               Index row) const {
    const auto v = select(first_lanes(count - row), place(frame, load_tail(reader, row, count)),
                          filled<kDims>(Pack(0.0)));
    sums.add(v, v);
  }

  FITLINE_INLINE static Vec<Pack, kDims> place(const Frame<kDims>& frame, Vec<Pack, kDims> point) {
    UNROLLED_FOR (int j = 0; j < kDims; ++j) {
      point[j] -= frame.centre[j];
      if constexpr (HasLow) point[j] -= frame.centre_low[j];
    }
    return frame.sheared(point);
  }
};

// Those of `count` points that have a positive weight or, without weights, that are finite.
template <class Reader, bool HasWeights>
struct ChosenPoints {
  static constexpr int kDims = Reader::kDims;
  static constexpr bool kWeighted = true;
  Reader reader;
  const double* weights;
  Index count;

  FITLINE_INLINE void add(Sums<Pack, kDims>& sums, const Frame<kDims>& frame, Index row) const {
    reader.prefetch(row);
    add_pack(sums, frame, reader.load(row), HasWeights ? load_pack(weights + row) : 1.0);
  }

  FITLINE_INLINE void add_tail(Sums<Pack, kDims>& sums, const Frame<kDims>& frame,
                               Index row) const {
    const PackMask present = first_lanes(count - row);
    const Vec<Pack, kDims> point = load_tail(reader, row, count);
    const Pack weight = HasWeights ? load_tail(Planes<double, 1>{{weights}}, row, count)[0] : 1.0;
    add_pack(sums, frame, select(present, point, filled<kDims>(Pack(kNaN))),
             select(present, weight, 0.0));
  }

 private:
  FITLINE_INLINE static void add_pack(Sums<Pack, kDims>& sums, const Frame<kDims>& frame,
                                      const Vec<Pack, kDims>& point, Pack weight) {
    Pack probe = point[0] * 0.0;  // 0 if the whole row is finite, else NaN
    UNROLLED_FOR (int j = 1; j < kDims; ++j) probe = mul_add(point[j], Pack(0.0), probe);
    const PackMask kept = HasWeights ? weight > 0.0 : probe == 0.0;
    Vec<Pack, kDims> v = EvenPoints<Reader>::place(frame, point);
    Vec<Pack, kDims> weighted;
    UNROLLED_FOR (int j = 0; j < kDims; ++j) {
      v[j] = zero_unless(kept, v[j]);
      weighted[j] = HasWeights ? weight * v[j] : v[j];
    }
    sums.weight += HasWeights ? weight : Pack(kept);
    sums.add(v, weighted);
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
    Vec<Pack, D> offset = reader.load(row);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      const Pack shift =
          low[j] != nullptr ? frame.centre_low[j] - load_pack(low[j] + row) : frame.centre_low[j];
      offset[j] = (offset[j] - frame.centre[j]) - shift;
    }
    const Vec<Pack, D> v = frame.sheared(offset);
    const Pack w = load_pack(weight + row);
    Vec<Pack, D> weighted;
    UNROLLED_FOR (int j = 0; j < D; ++j) weighted[j] = w * v[j];
    sums.weight += w;
    sums.add(v, weighted);
  }
};

// A set of points of weight 1 in each lane, with rubbish after its end.
template <int D>
struct LanePoints {
  static constexpr int kDims = D;
  Planes<double, D> reader;
  Pack lengths;
  Index count;

  FITLINE_INLINE void add(Sums<Pack, D>& sums, const Frame<D>& frame, Index row) const {
    const PackMask present = Pack(static_cast<double>(row)) < lengths * kLanes;
    const auto v = select(present, EvenPoints<Planes<double, D>>::place(frame, reader.load(row)),
                          filled<D>(Pack(0.0)));
    sums.weight = select(present, sums.weight + 1.0, sums.weight);
    sums.add(v, v);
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
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    mean[j] = sums.first[j] * inverse;
    V step = mean[j];
    UNROLLED_FOR (int k = 0; k < j; ++k) step = mul_add(frame[below(j, k)], mean[k], step);
    advance(s.centre[j], s.centre_low[j], step);
    UNROLLED_FOR (int k = 0; k <= j; ++k)
      gram[lower(j, k)] = mul_sub(sums.first[j], mean[k], gram[lower(j, k)]);
  }

  Mask<V> poor(false);
  V handed_on(0);  // the size of the terms that a dropped pivot passed to the last
  UNROLLED_FOR (int k = 0; k < D; ++k) {
    const V raw = sums.second[lower(k, k)] + handed_on;
    s.pivot[k] = gram[lower(k, k)];
    const V squares = s.squares(k);
    // A pivot that is only rounding must not be divided by.
    V noise = mul_add(raw, V(8 * kEpsilon), V(kLeastPivot));
    const bool middle = D == 3 && k == 1;
    if (middle) noise = mul_add(squares, V(kEpsilon * kEpsilon), noise);
    const auto live = !(s.pivot[k] <= noise);
    const V inverse_pivot = select(live, V(1) / s.pivot[k], V(0));
    s.pivot[k] = select(live, s.pivot[k], V(0));

    // Column k of (the frame's L) * (the L of the sums).
    Vec<V, D> slope;
    UNROLLED_FOR (int j = k + 1; j < D; ++j) {
      slope[j] = gram[lower(j, k)] * inverse_pivot;
      V change = slope[j];
      UNROLLED_FOR (int i = k + 1; i < j; ++i)
        change = mul_add(frame[below(j, i)], slope[i], change);
      s.shear[below(j, k)] = select(live, frame[below(j, k)] + change, V(0));
      UNROLLED_FOR (int i = k + 1; i <= j; ++i)
        gram[lower(j, i)] = mul_sub(slope[j], gram[lower(i, k)], gram[lower(j, i)]);
    }

    if (middle) {
      // What the frame explained of z by a dropped axis is unexplained after all.
      const V c = select(live, V(0), frame[below(D - 1, k)]);
      gram[lower(D, 0) - 1] += c * mul_add(c, gram[lower(k, k)], V(2) * gram[lower(D - 1, k)]);
      handed_on = c * raw * c;
    }

    // The direction needs terms no larger than the points' own spread; the RMS needs a pivot that
    // is not a small difference, unless its error is below ε times that spread anyway.
    V terms = sums.second[lower(k, k)];
    UNROLLED_FOR (int i = 0; i < k; ++i) {
      terms = mul_add(frame[below(k, i)] * sums.second[lower(i, i)], frame[below(k, i)], terms);
    }
    poor = poor || terms > V(4) * squares ||
           raw > mul_add(V(256), s.pivot[k], V(kEpsilon / 8) * squares);
  }
  return poor;
}

// Two rounds are usual. Each gains some 16 digits on the centre, however far the first guess.
inline constexpr int kMostRounds = 12;

// Sums the packs at rows first, first + step, ... across the lanes: all rows for a step of kLanes.
template <class Points, int D = Points::kDims>
FITLINE_INLINE Sums<double, D> sum_rows(const Points& points, const Scatter<double, D>& s,
                                        Index first, Index step) {
  const Frame<D> frame(s);
  Sums<Pack, D> packs = sum_packs(points, frame, first, step);
  if constexpr (requires { points.add_tail(packs, frame, first); }) {
    const Index tail = points.count % kLanes;
    if (step == kLanes && tail != 0) points.add_tail(packs, frame, points.count - tail);
  }
  double weight = 0;
  if constexpr (Points::kWeighted) {
    weight = xsimd::reduce_add(packs.weight);
  } else if (step == kLanes) {
    weight = static_cast<double>(points.count);
  } else {
    weight = static_cast<double>(ceil_div(points.count - kLanes + 1 - first, step) * kLanes);
  }
  return {weight, across_lanes(packs.first), across_lanes(packs.second)};
}

// The scatter of one set of points, given a guess `s` at their frame. The counts are left alone.
template <class Points, int D = Points::kDims>
Scatter<double, D> settle(const Points points, Scatter<double, D> s) {
  // The first frame comes from a sample, where that saves work.
  constexpr Index kSamplePacks = 32 / kLanes;
  const Index spacing = points.count / (kSamplePacks * kLanes);
  bool sampling = spacing >= 3;
  for (int round = 0; round < kMostRounds; ++round) {
    const Index first = sampling ? spacing / 2 * kLanes : 0;
    const Index step = sampling ? spacing * kLanes : kLanes;
    const auto sum = [&]() FITLINE_INLINE_LAMBDA {
      if constexpr (!Points::kWeighted) {
        if (round < 2) {
          s.centre_low = {};
          return sum_rows(points.without_low(), s, first, step);
        }
      }
      return sum_rows(points, s, first, step);
    };
    const Sums<double, D> sums = sum();
    if (!refine(s, sums) && !sampling) break;
    sampling = false;
  }
  return s;
}

// The same for a set in each lane. A lane's result does not depend on its neighbours.
template <class Points, int D = Points::kDims>
Scatter<Pack, D> settle_lanes(const Points points, Scatter<Pack, D> s) {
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
