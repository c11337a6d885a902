// How the points lie about a fitted line.
#pragma once

#include "figures/record.hpp"

namespace fitline::FITLINE_ISA {

template <class V, int D>
class LineStatistics {
 public:
  using Square = std::array<Vec<V, D>, D>;

  FITLINE_INLINE explicit LineStatistics(const Record<V>& record)
      : record_(record), spread_(record.template columns<D>(kColumns.spread)) {}

  [[nodiscard]] FITLINE_INLINE V rms() const {
    return D == 2 ? spread_[1] : hypotenuse(spread_[1], spread_[D - 1]);
  }

  [[nodiscard]] FITLINE_INLINE V linearity() const {
    const V ratio = spread_[1] / spread_[0];
    return V(1) - ratio * ratio;
  }

  [[nodiscard]] FITLINE_INLINE Square axes() const {
    const auto direction = record_.template columns<D>(kColumns.direction);
    if constexpr (D == 2) {
      return {{direction, {V(0) - direction[1], direction[0]}}};
    } else {
      const auto normal = record_.template columns<3>(kColumns.normal);
      return {direction, cross(normal, direction), normal};
    }
  }

  [[nodiscard]] FITLINE_INLINE Vec<V, D> q_eigenvalues() const { return other_squares(spread_); }

  // Q = Σ λ a aᵀ over the axes a. It is built at unit size, so that it overflows only at the end.
  [[nodiscard]] FITLINE_INLINE Square q() const {
    Vec<V, D> scaled = spread_;
    const V unit = normalise(scaled);
    const Vec<V, D> values = other_squares(scaled);
    const Square rows = axes();
    Square form;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      UNROLLED_FOR (int k = 0; k <= j; ++k) {
        V sum(0);
        UNROLLED_FOR (int i = 0; i < D; ++i) sum = mul_add(values[i], rows[i][j] * rows[i][k], sum);
        form[j][k] = form[k][j] = select(spread_[0] == V(0), V(0), sum * unit * unit);
      }
    }
    return form;
  }

 private:
  static constexpr LineColumns kColumns{D};

  // For each axis. Taking its own square from the total would lose the small ones.
  FITLINE_INLINE static Vec<V, D> other_squares(const Vec<V, D>& spread) {
    Vec<V, D> sums = filled<D>(V(0));
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      UNROLLED_FOR (int k = 0; k < D; ++k) {
        if (k != j) sums[j] = mul_add(spread[k], spread[k], sums[j]);
      }
    }
    return sums;
  }

  const Record<V>& record_;
  Vec<V, D> spread_;
};

}  // namespace fitline::FITLINE_ISA
