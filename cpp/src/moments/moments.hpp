// A Scatter with a unit for each axis, so that coordinates from 1e-300 to 1e300 can be squared.
#pragma once

#include "input/units.hpp"
#include "moments/scatter.hpp"

namespace fitline::FITLINE_ISA {

// The point high + low.
template <class V, int D>
struct SplitPoint {
  Vec<V, D> high;
  Vec<V, D> low;
};

template <class V, int D>
struct Moments : Scatter<V, D> {
  Vec<V, D> unit;
  V weight_unit;

  FITLINE_INLINE static Moments plain(const Scatter<V, D>& scatter) {
    return {scatter, filled<D>(V(1)), V(1)};
  }
  FITLINE_INLINE static Moments empty() { return plain(Scatter<V, D>::empty()); }

  static Moments of_point(const Vec<V, D>& high, const Vec<V, D>& low, V weight) {
    Moments m = empty();
    m.weight_unit = unit_for(weight);
    m.weight = weight * invert_binade(m.weight_unit);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      m.unit[j] = unit_for(abs(high[j]));
      m.centre[j] = high[j] * invert_binade(m.unit[j]);
      m.centre_low[j] = low[j] * invert_binade(m.unit[j]);
    }
    return m;
  }

  [[nodiscard]] FITLINE_INLINE V centroid(int j) const { return this->centre[j] * unit[j]; }

  [[nodiscard]] FITLINE_INLINE SplitPoint<V, D> split_centroid() const {
    SplitPoint<V, D> point;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      point.high[j] = centroid(j);
      point.low[j] = this->centre_low[j] * unit[j];
    }
    return point;
  }

  // The upper triangular R with RᵀR = covariance, in the data's units. Entry (k, j) is at
  // lower(j, k).
  [[nodiscard]] FITLINE_INLINE Vec<V, lower(D, 0)> factor() const {
    const V inverse = inverse_or_zero(this->weight);
    Vec<V, lower(D, 0)> r;
    UNROLLED_FOR (int k = 0; k < D; ++k) {
      const V root = sqrt(this->pivot[k] * inverse);
      r[lower(k, k)] = root * unit[k];
      UNROLLED_FOR (int j = k + 1; j < D; ++j)
        r[lower(j, k)] = root * this->shear[below(j, k)] * unit[j];
    }
    return r;
  }
};

template <class A, class B, class Visit>
FITLINE_INLINE void zip_moments(A& a, B& b, const Visit& visit) {
  zip_scatter(a, b, visit);
  UNROLLED_FOR (std::size_t j = 0; j < a.unit.size(); ++j) visit(a.unit[j], b.unit[j]);
  visit(a.weight_unit, b.weight_unit);
}

// The same moments in other units. The scatter is rebuilt row by row, because a pivot that
// vanishes in the new unit must hand what it explained on to the later axes.
template <class V, int D>
Moments<V, D> in_units(const Moments<V, D>& m, const Vec<V, D>& unit, V weight_unit) {
  const auto r = m.factor();
  Moments<V, D> result{Scatter<V, D>::empty(), unit, weight_unit};
  result.count = m.count;
  result.flaws = m.flaws;
  result.weight = m.weight * min(m.weight_unit * invert_binade(weight_unit), V(1));
  UNROLLED_FOR (int k = 0; k < D; ++k) {
    result.centre[k] = m.centroid(k) * invert_binade(unit[k]);
    result.centre_low[k] = m.centre_low[k] * m.unit[k] * invert_binade(unit[k]);
    Vec<V, D> row = filled<D>(V(0));
    UNROLLED_FOR (int j = k; j < D; ++j) {
      row[j] = r[lower(j, k)] * invert_binade(unit[j]);
      row[j] = select(abs(row[j]) < V(0x1p-300), V(0), row[j]);
    }
    absorb(result, result.weight, row);
  }
  return result;
}

template <class V, int D>
FITLINE_NOINLINE void convert_to_common_units(Moments<V, D>& a, Moments<V, D>& b) {
  Vec<V, D> unit = filled<D>(V(0));
  V weight_unit(0x1p-1022);
  for (const Moments<V, D>* m : {&a, &b}) {
    const auto used = m->weight > V(0);
    weight_unit = select(used, max(weight_unit, m->weight_unit), weight_unit);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      const V size = max(abs(m->centre[j]), sqrt(m->squares(j) / m->weight)) * m->unit[j];
      unit[j] = select(used, max(unit[j], size), unit[j]);
    }
  }
  for (V& size : unit) size = unit_for(size);
  weight_unit = select(a.weight + b.weight > V(0), weight_unit, V(1));
  a = in_units(a, unit, weight_unit);
  b = in_units(b, unit, weight_unit);
}

// Returns whether it had to convert them.
template <class V, int D>
FITLINE_INLINE bool share_units(Moments<V, D>& a, Moments<V, D>& b) {
  auto same = a.weight_unit == b.weight_unit;
  UNROLLED_FOR (int j = 0; j < D; ++j) same = same && a.unit[j] == b.unit[j];
  if (!all(same)) convert_to_common_units(a, b);
  return !all(same);
}

template <class V, int D>
void merge(Moments<V, D>& m, Moments<V, D> other) {
  share_units(m, other);
  merge<V, D>(static_cast<Scatter<V, D>&>(m), static_cast<const Scatter<V, D>&>(other));
}

// The moments about the point high + low in place of the centroid (the parallel axis theorem).
template <class V, int D>
FITLINE_NOINLINE Moments<V, D> about(Moments<V, D> m, const Vec<V, D>& high, const Vec<V, D>& low) {
  Moments<V, D> point = Moments<V, D>::of_point(high, low, V(1));
  point.weight_unit = m.weight_unit;
  share_units(m, point);
  Vec<V, D> gap;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    gap[j] = (m.centre[j] - point.centre[j]) + (m.centre_low[j] - point.centre_low[j]);
  }
  absorb(m, m.weight, gap);
  m.centre = point.centre;
  m.centre_low = point.centre_low;
  return m;
}

// Merges parts pairwise, like a binary counter, so that rounding grows with log n.
template <int D>
class Cascade {
 public:
  void add(Moments<double, D> part) {
    for (Index carry = added_++; (carry & 1) != 0; carry >>= 1) merge(part, levels_[--depth_]);
    levels_[depth_++] = part;
  }

  void clear() { added_ = depth_ = 0; }
  [[nodiscard]] bool empty() const { return depth_ == 0; }

  [[nodiscard]] Moments<double, D> total() const {
    if (empty()) return Moments<double, D>::empty();
    Moments<double, D> sum = levels_[depth_ - 1];
    for (int level = depth_ - 2; level >= 0; --level) merge(sum, levels_[level]);
    return sum;
  }

 private:
  std::array<Moments<double, D>, 48> levels_;
  int depth_ = 0;
  Index added_ = 0;
};

// Several moments, side by side. Lanes past `count` repeat the first.
template <int D>
Moments<Pack, D> side_by_side(const Moments<double, D>* each, int count) {
  constexpr int kFields = sizeof(Moments<double, D>) / sizeof(double);
  std::array<Vec<double, kLanes>, kFields> fields;
  for (int lane = 0; lane < kLanes; ++lane) {
    const auto numbers = std::bit_cast<Vec<double, kFields>>(each[lane < count ? lane : 0]);
    UNROLLED_FOR (int field = 0; field < kFields; ++field) fields[field][lane] = numbers[field];
  }
  return std::bit_cast<Moments<Pack, D>>(fields);
}

}  // namespace fitline::FITLINE_ISA
