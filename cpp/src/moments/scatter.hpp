// Weight, centre and scatter of a set of points, in a form that keeps its digits when merged.
//
// The scatter is held as L D Lᵀ: `pivot[j]` is the sum of squares of coordinate j that the
// earlier coordinates do not explain, and `shear` holds the slopes that explain the rest. So the
// thickness of a thin line is stored as itself, never as a difference of large numbers.
#pragma once

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// A smaller pivot counts as zero, so that its inverse is finite.
inline constexpr double kLeastPivot = 0x1p-960;

template <class V, int D>
struct Scatter {
  V count;
  V flaws;  // rows that were not finite, under nan_policy="propagate"
  V weight;
  Vec<V, D> centre;  // the centre is centre + centre_low
  Vec<V, D> centre_low;
  Vec<V, D> pivot;
  Vec<V, below(D, 0)> shear;

  FITLINE_INLINE static Scatter empty(const Vec<V, D>& at = filled<D>(V(0))) {
    const auto zeros = filled<D>(V(0));
    return {V(0), V(0), V(0), at, zeros, zeros, filled<below(D, 0)>(V(0))};
  }

  // Σ w (x_j - centre_j)²
  [[nodiscard]] FITLINE_INLINE V squares(int j) const {
    V sum = pivot[j];
    UNROLLED_FOR (int k = 0; k < j; ++k)
      sum = mul_add(shear[below(j, k)] * pivot[k], shear[below(j, k)], sum);
    return sum;
  }
};

// high + low += step, without rounding high (Knuth's two-sum).
template <class V>
FITLINE_INLINE void advance(V& high, V& low, V step) {
  const V small = low + step;
  const V sum = high + small;
  const V taken = sum - high;
  low = (high - (sum - taken)) + (small - taken);
  high = sum;
}

// What rounding has cut off each slope so far. Over a long run of small corrections, that adds up.
template <class V, int D>
using Carry = Vec<V, below(D, 0)>;

// Adds weight * row * rowᵀ to the scatter, by Gentleman's rotations without square roots.
// The entries of `row` before `first` are zero.
template <class V, int D>
FITLINE_INLINE void absorb(Scatter<V, D>& s, V weight, Vec<V, D> row, int first = 0,
                           Carry<V, D>* carry = nullptr) {
  UNROLLED_FOR (int k = first; k < D - 1; ++k) {
    const V moment = weight * row[k];
    const V gain = moment * row[k];
    const V total = s.pivot[k] + gain;
    const auto live = total > V(kLeastPivot);
    const V inverse = select(live, V(1) / total, V(0));
    const V kept = select(live, s.pivot[k] * inverse, V(1));
    const V pull = moment * inverse;
    // Correcting the old slope rounds least, but cancels if the new row outweighs it.
    const auto small_step = gain <= s.pivot[k];
    UNROLLED_FOR (int j = k + 1; j < D; ++j) {
      V& slope = s.shear[below(j, k)];
      const V residual = mul_sub(slope, row[k], row[j]);
      const V step = mul_add(pull, residual, carry != nullptr ? (*carry)[below(j, k)] : V(0));
      const V corrected = slope + step;
      if (carry != nullptr)
        (*carry)[below(j, k)] = select(small_step, step - (corrected - slope), V(0));
      slope = select(small_step, corrected, mul_add(pull, row[j], kept * slope));
      row[j] = residual;
    }
    s.pivot[k] = total;
    weight *= kept;
  }
  s.pivot[D - 1] = mul_add(weight * row[D - 1], row[D - 1], s.pivot[D - 1]);
}

// Adds `weight` at the point high + low (Chan, Golub and LeVeque). Counts are the caller's.
template <class V, int D>
FITLINE_INLINE void add_mass(Scatter<V, D>& s, V weight, const Vec<V, D>& high,
                             const Vec<V, D>& low, Carry<V, D>* carry = nullptr) {
  const V total = s.weight + weight;
  const V share = min(s.weight, weight) * inverse_or_zero(total);
  // Step from the heavier centre: that step is no longer than the spread, and so is its error.
  const auto stay = s.weight >= weight;
  const V stride = select(stay, share, -share);
  Vec<V, D> gap;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    gap[j] = (high[j] - s.centre[j]) + (low[j] - s.centre_low[j]);
    s.centre[j] = select(stay, s.centre[j], high[j]);
    s.centre_low[j] = select(stay, s.centre_low[j], low[j]);
    advance(s.centre[j], s.centre_low[j], stride * gap[j]);
  }
  absorb(s, max(s.weight, weight) * share, gap, 0, carry);
  s.weight = total;
}

template <class V, int D>
FITLINE_INLINE void merge(Scatter<V, D>& s, const Scatter<V, D>& other) {
  UNROLLED_FOR (int k = 0; k < D; ++k) {
    Vec<V, D> row = filled<D>(V(1));
    UNROLLED_FOR (int j = k + 1; j < D; ++j) row[j] = other.shear[below(j, k)];
    absorb(s, other.pivot[k], row, k);
  }
  add_mass(s, other.weight, other.centre, other.centre_low);
  s.count += other.count;
  s.flaws += other.flaws;
}

// Calls visit(a.field, b.field) for each number of two scatters.
template <class A, class B, class Visit>
FITLINE_INLINE void zip_scatter(A& a, B& b, const Visit& visit) {
  visit(a.count, b.count);
  visit(a.flaws, b.flaws);
  visit(a.weight, b.weight);
  UNROLLED_FOR (std::size_t j = 0; j < a.centre.size(); ++j) visit(a.centre[j], b.centre[j]);
  UNROLLED_FOR (std::size_t j = 0; j < a.centre.size(); ++j)
    visit(a.centre_low[j], b.centre_low[j]);
  UNROLLED_FOR (std::size_t j = 0; j < a.pivot.size(); ++j) visit(a.pivot[j], b.pivot[j]);
  UNROLLED_FOR (std::size_t j = 0; j < a.shear.size(); ++j) visit(a.shear[j], b.shear[j]);
}

}  // namespace fitline::FITLINE_ISA
