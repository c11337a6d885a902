// A point's errors, from the columns that follow its coordinates in a source: either deviations
// and correlations, or a whole covariance matrix in C order.
#pragma once

#include "input/source.hpp"
#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
inline constexpr int kDeviationsWidth = 2 * D + below(D, 0);

template <int D>
inline constexpr int kCovarianceWidth = D + D * D;

template <class V, int D>
struct Deviations {
  Vec<V, D> sigma;
  Vec<V, below(D, 0)> rho = filled<below(D, 0)>(V(0));

  // The lower triangular L with L Lᵀ = covariance, whose diagonal is raised to `least`.
  [[nodiscard]] FITLINE_INLINE Vec<V, lower(D, 0)> root(const Vec<V, D>& least) const {
    const auto rest = [](V r) { return sqrt((V(1) - r) * (V(1) + r)); };
    Vec<V, lower(D, 0)> factor;
    factor[0] = max(sigma[0], least[0]);
    const V second = rest(rho[0]);
    factor[1] = sigma[1] * rho[0];
    factor[2] = max(sigma[1] * second, least[1]);
    if constexpr (D == 3) {
      const V third = rest(rho[1]);
      const V partial = mul_sub(rho[0], rho[1], rho[2]) * inverse_or_zero(second * third);
      const V bounded = max(min(partial, V(1)), V(-1));
      factor[3] = sigma[2] * rho[1];
      factor[4] = sigma[2] * third * bounded;
      factor[5] = max(sigma[2] * third * rest(bounded), least[2]);
    }
    return factor;
  }
};

// Row j of a packed lower triangle.
template <int D, class V, std::size_t S>
FITLINE_INLINE Vec<V, D> triangle_row(const std::array<V, S>& triangle, int j) {
  Vec<V, D> row;
  UNROLLED_FOR (int k = 0; k < D; ++k) row[k] = k <= j ? triangle[lower(j, k)] : V(0);
  return row;
}

// Clears `valid` unless the matrix is symmetric and positive semi-definite, to the rounding of a
// product of single-precision matrices.
template <int D, class V>
FITLINE_INLINE Deviations<V, D> from_covariance(const V* matrix, Mask<V>& valid) {
  constexpr double kTolerance = 0x1p-18;
  V largest(0);
  UNROLLED_FOR (int j = 0; j < D; ++j) largest = max(largest, matrix[j * D + j]);
  const V slack = largest * V(16 * kEpsilon);

  Deviations<V, D> errors;
  Vec<V, D> generous;
  Vec<V, below(D, 0)> cautious;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    const V variance = matrix[j * D + j];
    valid = valid && variance >= -slack;
    errors.sigma[j] = sqrt(max(variance, V(0)));
    generous[j] = sqrt(max(variance, V(0)) + slack);
    UNROLLED_FOR (int k = 0; k < j; ++k) {
      const V entry = matrix[j * D + k];
      const V bound = generous[j] * generous[k];
      valid = valid && abs(entry) <= bound * V(1 + kTolerance) &&
              abs(entry - matrix[k * D + j]) <= mul_add(bound, V(kTolerance), slack);
      const V product = errors.sigma[j] * errors.sigma[k];
      errors.rho[below(j, k)] =
          select(product > V(0), max(min(entry / product, V(1)), V(-1)), V(0));
      cautious[below(j, k)] = select(bound > V(0), entry / bound, V(0));
    }
  }
  if constexpr (D == 3) {
    const V determinant =
        mul_add(V(2) * cautious[0], cautious[1] * cautious[2], V(1) - dot(cautious, cautious));
    valid = valid && determinant >= V(-kTolerance);
  }
  return errors;
}

// From a row of N columns, the coordinates first. 2 D columns have no correlations.
template <int D, class V, std::size_t N>
FITLINE_INLINE Deviations<V, D> read_deviations(const std::array<V, N>& row, Mask<V>& valid) {
  if constexpr (N == kCovarianceWidth<D>) {
    return from_covariance<D>(&row[D], valid);
  } else {
    Deviations<V, D> errors;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      errors.sigma[j] = row[D + j];
      valid = valid && row[D + j] >= V(0);
    }
    UNROLLED_FOR (int k = 0; k < int{N} - 2 * D; ++k) {
      errors.rho[k] = row[2 * D + k];
      valid = valid && abs(errors.rho[k]) <= V(1);
    }
    return errors;
  }
}

// The errors of one row. None if they are not valid.
template <int D>
std::optional<Deviations<double, D>> deviations_at(const Source& source, Index set, Index row) {
  bool valid = true;
  const auto read = [&]<int N>(std::integral_constant<int, N>) {
    Vec<double, N> values = {};
    for (int j = D; j < N; ++j) {
      values[j] = source.read(j, set, row).high;
      valid = valid && std::isfinite(values[j]);
    }
    return read_deviations<D>(values, valid);
  };
  const Deviations<double, D> errors =
      source.width == kCovarianceWidth<D>
          ? read(std::integral_constant<int, kCovarianceWidth<D>>())
          : read(std::integral_constant<int, kDeviationsWidth<D>>());
  return valid ? std::optional(errors) : std::nullopt;
}

}  // namespace fitline::FITLINE_ISA
