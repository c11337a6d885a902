// The moments of rows as they are. Nearly always that is sound, and it saves screening them.
#pragma once

#include "input/gather.hpp"
#include "moments/moments.hpp"
#include "moments/sheared_sums.hpp"

namespace fitline::FITLINE_ISA {

inline constexpr Index kUnscreenedRows = 4 * kBlockRows;

// Whether a scatter summed from unscreened values can be trusted: no NaN, overflow or underflow.
// any_nonzero(j) looks at the values, to tell a column of zeros from one whose squares vanished.
template <class V, int D, class AnyNonzero>
FITLINE_INLINE bool is_sound(const Scatter<V, D>& s, const AnyNonzero& any_nonzero) {
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    const V size = s.centre[j] * s.centre[j] * s.weight + s.squares(j);
    if (!all(size <= V(kMostPlain * kMostPlain) * s.weight)) return false;
    const auto small = size < V(kLeastPlain * kLeastPlain) * s.weight;
    if (any(small) && any(small && any_nonzero(j))) return false;
  }
  return true;
}

// The chord between two rows is often frame enough for a few points.
template <class Points, int D>
FITLINE_INLINE bool try_points(const Points& points, Index first, Index last,
                               Moments<double, D>& m) {
  Scatter<double, D> guess = Scatter<double, D>::empty();
  Vec<double, D> chord;
  for (int j = 0; j < D; ++j) {
    const double start = points.reader.at(first, j);
    chord[j] = points.reader.at(last, j) - start;
    guess.centre[j] = mul_add(chord[j], 0.5, start);
    if (j > 0 && chord[0] != 0) guess.shear[below(j, 0)] = chord[j] / chord[0];
  }
  m = Moments<double, D>::plain(settle(points, guess));
  m.count = m.weight;
  return is_sound(m, [&](int j) {
    PackMask nonzero(false);
    for_each_pack(points.reader, points.count, [&](Index, const Vec<Pack, D>& point, PackMask) {
      nonzero = nonzero || abs(point[j]) > 0.0;
    });
    return any(nonzero);
  });
}

// Each way of summing below is called with a reader, and returns whether its result is sound.

struct SumAll {
  template <class Reader, int D>
  FITLINE_INLINE bool operator()(const Reader& reader, Index count, Moments<double, D>& m) const {
    return try_points(EvenPoints<Reader>{reader, count}, 0, count - 1, m);
  }
};

// For the first and the last row that is_kept(row).
template <class Points, int D, class IsKept>
bool try_kept(const Points& points, Moments<double, D>& m, const IsKept& is_kept) {
  Index first = 0;
  Index last = points.count - 1;
  while (first <= last && !is_kept(first)) ++first;
  while (last > first && !is_kept(last)) --last;
  return first <= last && try_points(points, first, last, m);
}

struct SumFinite {
  template <class Reader, int D>
  bool operator()(const Reader& reader, Index count, Moments<double, D>& m) const {
    return try_kept(ChosenPoints<Reader, false>{reader, nullptr, count}, m, [&](Index row) {
      double probe = 0;
      for (int j = 0; j < D; ++j) probe += 0.0 * reader.at(row, j);
      return probe == 0;
    });
  }
};

class SumWeighted {
 public:
  SumWeighted(const Source& source, const Rows& rows) {
    const Column& given = source.weights;
    if (source.masks.empty() && rows.index == nullptr && holds(given, Type::f64) &&
        given.stride == sizeof(double)) {
      const std::byte* start = source.start(given, rows.set) + rows.first * given.stride;
      if (reinterpret_cast<std::uintptr_t>(start) % alignof(double) == 0)
        weights_ = reinterpret_cast<const double*>(start);
    }
    if (weights_ == nullptr) gather(source, rows);
    survey(rows.count);
  }

  // Weights that differ vastly need the heaviest point as their frame, and others need a unit.
  [[nodiscard]] bool are_moderate() const {
    return valid_ && heaviest_ <= kMostPlain && lightest_ >= max(kLeastPlain, 0x1p-30 * heaviest_);
  }

  template <class Reader, int D>
  bool operator()(const Reader& reader, Index count, Moments<double, D>& m) const {
    const bool sound = try_kept(ChosenPoints<Reader, true>{reader, weights_, count}, m,
                                [&](Index row) { return weights_[row] > 0; });
    m.count = positive_;
    return sound;
  }

 private:
  FITLINE_NOINLINE void gather(const Source& source, const Rows& rows) {
    copy_ = make_scratch<PlaneOf<kUnscreenedRows>>();
    for (Index done = 0; done < rows.count; done += kBlockRows)
      Gather(source, rows.part(done, kBlockRows)).weights(copy_->data() + done);
    weights_ = copy_->data();
  }

  void survey(Index count) {
    Pack heaviest = 0.0;
    Pack lightest = kInfinity;
    Pack positive = 0.0;
    PackMask valid(true);
    const Planes<double, 1> reader{{weights_}};
    for_each_pack(reader, count, [&](Index row, const Vec<Pack, 1>& weight, PackMask present) {
      reader.prefetch(row);
      const PackMask used = weight[0] > 0.0;
      valid = valid && weight[0] >= 0.0;
      positive += Pack(used && present);
      heaviest = max(heaviest, weight[0]);
      lightest = min(lightest, select(used, weight[0], kInfinity));
    });
    valid_ = all(valid);
    positive_ = xsimd::reduce_add(positive);
    heaviest_ = xsimd::reduce_max(heaviest);
    lightest_ = xsimd::reduce_min(lightest);
  }

  const double* weights_ = nullptr;
  Scratch<PlaneOf<kUnscreenedRows>> copy_;
  bool valid_ = false;
  double positive_ = 0;
  double heaviest_ = 0;
  double lightest_ = 0;
};

}  // namespace fitline::FITLINE_ISA
