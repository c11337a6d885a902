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

  [[nodiscard]] FITLINE_INLINE Vec<V, D - 1> direction_stderr() const {
    const Form& form = record_.form();
    const auto errors = form.kind == Kind::line
                            ? plain_errors()
                            : record_.template columns<D - 1>(RobustColumns(form).direction_error);
    if constexpr (D == 3) {
      // Weights that follow the residuals leave the axes less well known.
      const V dof = record_.spare();
      return evened(errors[0], errors[1],
                    form.kind == Kind::line ? dof : mul_add(dof, V(0.4), V(0.6)));
    }
    return errors;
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

  // Toward axis j, it is s₀ sⱼ / (s₀² - sⱼ²) / sqrt(dof) (Anderson, 1963).
  [[nodiscard]] FITLINE_INLINE Vec<V, D - 1> plain_errors() const {
    Vec<V, D - 1> errors;
    UNROLLED_FOR (int j = 1; j < D; ++j) {
      const V ratio = spread_[j] / spread_[0];
      errors[j - 1] = ratio / (V(1) - ratio * ratio) / sqrt(record_.spare());
    }
    return errors;
  }

  // A sample's own axes exaggerate the gap g = (a² - b²) / (a² + b²) between two variances: for
  // round noise, 1 - g² averages (dof - 1) / (dof + 1). This divides by that, and keeps a² + b².
  // From very few points the smaller can be near 0 by chance, so below 12 dof it also has a floor,
  // for which the larger does not pay.
  FITLINE_INLINE static Vec<V, 2> evened(V a, V b, V dof) {
    const V total = hypotenuse(a, b);
    const V seen = V(2) * (a / total) * (b / total);  // sqrt(1 - g²)
    const V few = max((V(12) - dof) * V(1.0 / 11), V(0));
    const V least = few * few * few;
    const V corrected = hypotenuse(seen * sqrt((dof + V(1)) / (dof - V(1))), least);
    const V roundness = select(dof > V(1), min(corrected, V(1)), V(1));
    const V share = sqrt((V(1) + sqrt(mul_sub(roundness, roundness, V(1)))) * V(0.5));
    const V larger = max(total * share, max(a, b) * min(V(1.5) * few + V(0.5), V(1)));
    const V smaller = total * roundness / (V(2) * share);
    return select(total > V(0) && total < V(kInfinity),
                  select(a >= b, Vec<V, 2>{larger, smaller}, Vec<V, 2>{smaller, larger}),
                  Vec<V, 2>{a, b});
  }

  const Record<V>& record_;
  Vec<V, D> spread_;
};

}  // namespace fitline::FITLINE_ISA
