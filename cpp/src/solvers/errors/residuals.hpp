// Points with errors beside a trial line.
//
// In a chart, a point lies t along the axis from the line's point, and has a residual r in each
// other coordinate. If those have the covariance C, the point adds rᵀC⁻¹r to chi².
#pragma once

#include "solvers/cholesky.hpp"
#include "solvers/errors/solution.hpp"

namespace fitline::FITLINE_ISA {

// kLanes points.
template <int D>
struct Hit {
  Vec<Pack, D> place;
  Vec<Pack, lower(D, 0)> root;  // of the covariance; not singular, even if the point is not used
  Pack used;                    // 1 or 0
};

// Units in which each axis has errors of about 1, times `error`, and no spread is much over 1.
template <class V, int D>
struct ErrorUnits {
  Vec<V, D> unit;
  V error = kInfinity;

  // An axis whose typical error is 0 counts as 2²⁰ times as precise as any other.
  FITLINE_INLINE ErrorUnits(const Vec<V, D>& typical, const Vec<V, D>& spread) {
    Vec<V, D> relative;
    V most(0);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      relative[j] = typical[j] * invert_binade(binade(spread[j]));
      most = max(most, relative[j]);
    }
    V least = most;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      relative[j] = binade(max(relative[j], most * V(0x1p-100)));
      least = select(typical[j] > V(0), min(least, relative[j]), least);
    }
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      relative[j] = select(typical[j] > V(0), relative[j], binade(least * V(0x1p-20)));
      error = min(error, relative[j]);
    }
    UNROLLED_FOR (int j = 0; j < D; ++j)
      unit[j] = binade(binade(spread[j]) * (relative[j] * invert_binade(error)));
  }
};

template <class V, int D>
struct ChartLine {
  V axis;
  Vec<V, D> point;
  Vec<V, D> direction;  // 1 along the axis

  FITLINE_INLINE static ChartLine along(const Vec<V, D>& point, Vec<V, D> direction) {
    const V axis = largest_axis(direction);
    const V run = in_chart(axis, 0, direction);
    for (V& component : direction) component /= run;
    return {axis, point, direction};
  }

  [[nodiscard]] FITLINE_INLINE Vec<V, D> basis(int step) const {
    Vec<V, D> vector;
    UNROLLED_FOR (int j = 0; j < D; ++j)
      vector[j] = select(axis == V((j + D - step) % D), V(1), V(0));
    return vector;
  }

  // By `share` of a change in the offsets and then the slopes.
  [[nodiscard]] FITLINE_INLINE ChartLine moved(const Vec<V, 2 * (D - 1)>& change, V share) const {
    ChartLine next = *this;
    UNROLLED_FOR (int k = 0; k < D - 1; ++k) {
      next.point = step(next.point, change[k] * share, basis(k + 1));
      next.direction = step(next.direction, change[D - 1 + k] * share, basis(k + 1));
    }
    return next;
  }
};

// C⁻¹, as the weights of the first residual and of the second less `shear` times the first.
template <int K>
struct Metric {
  Vec<Pack, K> weight;
  Pack shear = 0.0;

  [[nodiscard]] FITLINE_INLINE Vec<Pack, K> times(Vec<Pack, K> r) const {
    if constexpr (K == 1) {
      return {weight[0] * r[0]};
    } else {
      const Pack second = weight[1] * mul_sub(shear, r[0], r[1]);
      return {mul_sub(shear, second, weight[0] * r[0]), second};
    }
  }

  [[nodiscard]] FITLINE_INLINE Pack trace() const {
    return K == 1 ? weight[0] : mul_add(weight.back(), mul_add(shear, shear, Pack(1.0)), weight[0]);
  }

  // det(C)^(-1/K). Its ratios between points do not depend on the coordinates.
  [[nodiscard]] FITLINE_INLINE Pack size() const {
    return K == 1 ? weight[0] : sqrt(weight[0] * weight.back());
  }

  // Adds the normal equations of offsets and slopes, with chi² last, where residual j falls by
  // lever[j][k] for a unit of slope k.
  template <std::size_t S>
  FITLINE_INLINE void add_equations(std::array<Pack, S>& sums,
                                    const std::array<Vec<Pack, K>, K>& lever,
                                    const Vec<Pack, K>& r) const {
    Vec<Pack, 2 * K + 1> before = filled<2 * K + 1>(Pack(0.0));
    UNROLLED_FOR (int j = 0; j < K; ++j) {
      Vec<Pack, 2 * K + 1> row;
      UNROLLED_FOR (int k = 0; k < K; ++k) {
        row[k] = j == k ? 1.0 : 0.0;
        row[K + k] = lever[j][k];
      }
      row.back() = r[j];
      add_square(sums, weight[j], j == 0 ? row : step(row, -shear, before));
      before = row;
    }
  }
};

template <int K>
FITLINE_INLINE std::array<Vec<Pack, K>, K> diagonal(Pack value) {
  std::array<Vec<Pack, K>, K> matrix;
  UNROLLED_FOR (int j = 0; j < K; ++j) {
    UNROLLED_FOR (int k = 0; k < K; ++k) matrix[j][k] = j == k ? value : 0.0;
  }
  return matrix;
}

template <int D>
struct Residual {
  static constexpr int kAcross = D - 1;

  Pack t;
  Vec<Pack, kAcross> r;
  Vec<Pack, D> t_error;  // rows of the root of a covariance
  std::array<Vec<Pack, D>, kAcross> r_errors;
  Pack used;

  [[nodiscard]] FITLINE_INLINE Pack t_variance() const { return dot(t_error, t_error); }

  // Of t with each residual.
  [[nodiscard]] FITLINE_INLINE Vec<Pack, kAcross> covariances() const {
    Vec<Pack, kAcross> shared;
    UNROLLED_FOR (int k = 0; k < kAcross; ++k) shared[k] = dot(t_error, r_errors[k]);
    return shared;
  }

  // Of gain * C + extra * I. An area keeps the determinant's digits where C is nearly singular.
  [[nodiscard]] FITLINE_INLINE Metric<kAcross> metric(Pack gain = 1.0, Pack extra = 0.0) const {
    const Pack first = mul_add(gain, dot(r_errors[0], r_errors[0]), extra);
    if constexpr (kAcross == 1) {
      return {{used / first}};
    } else {
      const Vec<Pack, 3> area = cross(r_errors[0], r_errors[1]);
      const Pack determinant = mul_add(gain * gain, dot(area, area),
                                       extra * mul_add(gain, dot(r_errors[1], r_errors[1]), first));
      const Pack inverse = 1.0 / first;
      return {{used * inverse, used * first / determinant},
              gain * dot(r_errors[0], r_errors[1]) * inverse};
    }
  }
};

// Gives each Hit its Residual from one line, or from a line in each lane.
template <int D>
class Gauge {
 public:
  template <class V>
  FITLINE_INLINE explicit Gauge(const ChartLine<V, D>& line) {
    const Vec<V, D> along = line.basis(0);
    UNROLLED_FOR (int k = 0; k < D; ++k) {
      const Vec<V, D> form =
          k == 0 ? along : step(line.basis(k), -in_chart(line.axis, k, line.direction), along);
      point_[k] = line.point[k];
      UNROLLED_FOR (int j = 0; j < D; ++j) forms_[k][j] = form[j];
    }
  }

  FITLINE_INLINE Residual<D> operator()(const Hit<D>& hit) const {
    Vec<Pack, D> offset;
    UNROLLED_FOR (int j = 0; j < D; ++j) offset[j] = hit.place[j] - point_[j];
    Residual<D> residual;
    residual.used = hit.used;
    UNROLLED_FOR (int k = 0; k < D; ++k) {
      Vec<Pack, D> errors;
      UNROLLED_FOR (int i = 0; i < D; ++i) {
        errors[i] = forms_[k][i] * hit.root[lower(i, i)];
        UNROLLED_FOR (int j = i + 1; j < D; ++j)
          errors[i] = mul_add(forms_[k][j], hit.root[lower(j, i)], errors[i]);
      }
      (k == 0 ? residual.t : residual.r[k - 1]) = dot(forms_[k], offset);
      (k == 0 ? residual.t_error : residual.r_errors[k - 1]) = errors;
    }
    return residual;
  }

  // Of the terms that make up residual k.
  [[nodiscard]] FITLINE_INLINE Pack magnitude(int k, const Hit<D>& hit) const {
    Pack sum = 0.0;
    UNROLLED_FOR (int j = 0; j < D; ++j)
      sum = mul_add(abs(forms_[k + 1][j]), abs(hit.place[j]) + abs(point_[j]), sum);
    return sum;
  }

 private:
  Vec<Pack, D> point_;
  std::array<Vec<Pack, D>, D> forms_;  // that give t, and then each residual
};

}  // namespace fitline::FITLINE_ISA
