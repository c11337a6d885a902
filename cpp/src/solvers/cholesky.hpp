// Small positive definite systems, as packed lower triangles.
#pragma once

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

// sums += weight * row * rowᵀ
template <class V, std::size_t S, std::size_t N>
FITLINE_INLINE void add_square(std::array<V, S>& sums, V weight, const std::array<V, N>& row) {
  UNROLLED_FOR (int j = 0; j < int{N}; ++j) {
    const V weighted = weight * row[j];
    UNROLLED_FOR (int k = 0; k <= j; ++k)
      sums[lower(j, k)] = mul_add(weighted, row[k], sums[lower(j, k)]);
  }
}

// A = L Lᵀ, for the leading N×N part of a triangle. Unless A is definite, the results are NaN.
template <class V, int N>
struct Cholesky {
  Vec<V, N> pivot;
  // L⁻¹. The squares of its rows sum to A⁻¹, so they are independent errors of a solution.
  Vec<V, lower(N, 0)> inverse;

  template <std::size_t S>
  FITLINE_INLINE explicit Cholesky(const std::array<V, S>& a) {
    UNROLLED_FOR (int j = 0; j < N; ++j) {
      Vec<V, N> row = filled<N>(V(0));
      pivot[j] = a[lower(j, j)];
      UNROLLED_FOR (int k = 0; k < j; ++k) {
        UNROLLED_FOR (int i = 0; i <= k; ++i)
          row[k] = mul_add(inverse[lower(k, i)], a[lower(j, i)], row[k]);
        pivot[j] = mul_sub(row[k], row[k], pivot[j]);
      }
      const V reciprocal = V(1) / sqrt(select(pivot[j] > V(0), pivot[j], V(kNaN)));
      UNROLLED_FOR (int i = 0; i < j; ++i) {
        V sum(0);
        UNROLLED_FOR (int k = i; k < j; ++k) sum = mul_sub(row[k], inverse[lower(k, i)], sum);
        inverse[lower(j, i)] = sum * reciprocal;
      }
      inverse[lower(j, j)] = reciprocal;
    }
  }

  [[nodiscard]] FITLINE_INLINE Mask<V> definite() const { return pivot[N - 1] > V(0); }

  // L⁻¹ b
  [[nodiscard]] FITLINE_INLINE Vec<V, N> whiten(const Vec<V, N>& b) const {
    Vec<V, N> white = filled<N>(V(0));
    UNROLLED_FOR (int j = 0; j < N; ++j) {
      UNROLLED_FOR (int k = 0; k <= j; ++k)
        white[j] = mul_add(inverse[lower(j, k)], b[k], white[j]);
    }
    return white;
  }

  // A⁻¹ b
  [[nodiscard]] FITLINE_INLINE Vec<V, N> solve(const Vec<V, N>& b) const {
    const Vec<V, N> white = whiten(b);
    Vec<V, N> x = filled<N>(V(0));
    UNROLLED_FOR (int j = 0; j < N; ++j) {
      UNROLLED_FOR (int k = 0; k <= j; ++k) x[k] = mul_add(inverse[lower(j, k)], white[j], x[k]);
    }
    return x;
  }
};

// The first N entries of row N: the right-hand side, where rows were squared with theirs appended.
template <int N, class V, std::size_t S>
FITLINE_INLINE Vec<V, N> right_side(const std::array<V, S>& sums) {
  Vec<V, N> side;
  UNROLLED_FOR (int k = 0; k < N; ++k) side[k] = sums[lower(N, k)];
  return side;
}

}  // namespace fitline::FITLINE_ISA
