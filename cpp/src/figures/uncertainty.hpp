// How well a line is known, as independent errors that each shift and turn it. Every covariance
// that follows from a line is a sum of their squares, and so is positive semi-definite.
#pragma once

#include "figures/geometry.hpp"
#include "figures/line_statistics.hpp"
#include "solvers/cholesky.hpp"
#include "solvers/errors/solution.hpp"

namespace fitline::FITLINE_ISA {

// One standard deviation moves the place t along the line by shift + t * turn. Their parts along
// the line have no meaning.
template <class V, int D>
struct Mode {
  Vec<V, D> shift;
  Vec<V, D> turn;

  [[nodiscard]] FITLINE_INLINE Vec<V, D> at(V t) const { return step(shift, t, turn); }
};

template <class V, int D>
using Modes = std::array<Mode<V, D>, 2 * (D - 1)>;

// The whole matrix, in C order.
template <int N, class V>
FITLINE_INLINE Vec<V, N * N> symmetric(const Vec<V, lower(N, 0)>& triangle) {
  Vec<V, N * N> matrix;
  UNROLLED_FOR (int j = 0; j < N; ++j) {
    UNROLLED_FOR (int k = 0; k <= j; ++k)
      matrix[j * N + k] = matrix[k * N + j] = triangle[lower(j, k)];
  }
  return matrix;
}

template <class V, int D>
class Uncertainty {
  static constexpr int kAcross = D - 1;

 public:
  FITLINE_INLINE explicit Uncertainty(const Record<V>& record) : record_(record) {}

  [[nodiscard]] FITLINE_INLINE Modes<V, D> modes() const {
    return stores_errors(record_.form()) ? stored_modes() : modes_on_axes();
  }

  [[nodiscard]] FITLINE_INLINE Vec<V, kAcross> direction_stderr() const {
    if (!stores_errors(record_.form())) return turns();
    const auto axes = LineStatistics<V, D>(record_).axes();
    const Modes<V, D> all = stored_modes();
    Vec<V, kAcross> errors;
    UNROLLED_FOR (int j = 0; j < kAcross; ++j) {
      Vec<V, kAcross> parts;
      UNROLLED_FOR (int k = 0; k < kAcross; ++k) parts[k] = dot(all[kAcross + k].turn, axes[j + 1]);
      errors[j] = length_of(parts);
    }
    return errors;
  }

  // Of (point, direction), both moving across the line.
  [[nodiscard]] Vec<V, 4 * D * D> covariance() const {
    const auto direction = record_.template columns<D>(kColumns.direction);
    auto sums = filled<lower(2 * D, 0)>(V(0));
    for (const Mode<V, D>& mode : modes()) {
      const std::array<Vec<V, D>, 2> across = {
          step(mode.shift, -dot(mode.shift, direction), direction),
          step(mode.turn, -dot(mode.turn, direction), direction)};
      add_square(sums, V(1), std::bit_cast<Vec<V, 2 * D>>(across));
    }
    return symmetric<2 * D>(sums);
  }

  [[nodiscard]] Vec<V, 4> polar_covariance() const
    requires(D == 2)
  {
    const Axis<V, 2> line(record_);
    const Vec<V, 2> normal = line.outward_normal();
    const V foot = -dot(line.point, line.direction);
    auto sums = filled<3>(V(0));
    for (const Mode<V, 2>& mode : modes()) {
      add_square(sums, V(1),
                 Vec<V, 2>{dot(mode.at(foot), normal), cross(line.direction, mode.turn)[0]});
    }
    return symmetric<2>(sums);
  }

 private:
  static constexpr LineColumns kColumns{D};

  [[nodiscard]] FITLINE_INLINE Modes<V, D> stored_modes() const {
    const ModeColumns columns(record_.form());
    const V axis = record_[columns.axis];
    const V sign =
        copysign(V(1), in_chart(axis, 0, record_.template columns<D>(kColumns.direction)));
    const V back = select(axis == V(0), axis, V(D) - axis);  // the chart that undoes this one
    Modes<V, D> all;
    UNROLLED_FOR (int mode = 0; mode < 2 * kAcross; ++mode) {
      Mode<V, D> charted = {filled<D>(V(0)), filled<D>(V(0))};
      UNROLLED_FOR (int k = 0; k <= mode; ++k) {
        const V entry = record_[columns.modes + lower(mode, k)];
        (k < kAcross ? charted.shift : charted.turn)[1 + k % kAcross] =
            k < kAcross ? entry : entry * sign;
      }
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        all[mode].shift[j] = in_chart(back, j, charted.shift);
        all[mode].turn[j] = in_chart(back, j, charted.turn);
      }
    }
    return all;
  }

  [[nodiscard]] FITLINE_INLINE Modes<V, D> modes_on_axes() const {
    const auto axes = LineStatistics<V, D>(record_).axes();
    const Vec<V, kAcross> shift = shifts();
    const Vec<V, kAcross> turn = turns();
    const V waist = is_plain_fit() ? V(0)
                                   : record_[RobustColumns(record_.form()).waist] *
                                         copysign(V(1), dot(oriented(axes[0]), axes[0]));
    const Vec<V, D> none = filled<D>(V(0));
    Modes<V, D> all;
    UNROLLED_FOR (int j = 0; j < kAcross; ++j) {
      all[j] = {step(none, shift[j], axes[j + 1]), none};
      all[kAcross + j] = {step(none, -waist * turn[j], axes[j + 1]),
                          step(none, turn[j], axes[j + 1])};
    }
    return all;
  }

  [[nodiscard]] FITLINE_INLINE bool is_plain_fit() const {
    return record_.form().kind == Kind::line;
  }

  // Toward axis j, a plain fit's is s₀ sⱼ / (s₀² - sⱼ²) / sqrt(dof) (Anderson, 1963).
  [[nodiscard]] FITLINE_INLINE Vec<V, kAcross> turns() const {
    if (!is_plain_fit())
      return evened(
          record_.template columns<kAcross>(RobustColumns(record_.form()).direction_error));
    const auto spread = record_.template columns<D>(kColumns.spread);
    Vec<V, kAcross> errors;
    UNROLLED_FOR (int j = 1; j < D; ++j) {
      const V ratio = spread[j] / spread[0];
      errors[j - 1] = ratio / (V(1) - ratio * ratio) / sqrt(record_.spare());
    }
    return evened(errors);
  }

  // A plain fit's is sⱼ / sqrt(dof).
  [[nodiscard]] FITLINE_INLINE Vec<V, kAcross> shifts() const {
    if (record_.form().through) return filled<kAcross>(V(0));
    if (!is_plain_fit())
      return evened(
          record_.template columns<kAcross>(RobustColumns(record_.form()).position_error));
    auto errors = record_.template columns<kAcross>(kColumns.spread + 1);
    for (V& error : errors) error /= sqrt(record_.spare());
    return evened(errors);
  }

  [[nodiscard]] FITLINE_INLINE static Vec<V, 1> evened(const Vec<V, 1>& error) { return error; }

  // A sample's own axes exaggerate the gap g = (a² - b²) / (a² + b²) between two variances: for
  // round noise, 1 - g² averages (dof - 1) / (dof + 1). This divides by that, and keeps a² + b².
  // From very few points the smaller can be near 0 by chance, so below 12 dof it also has a floor,
  // for which the larger does not pay.
  [[nodiscard]] FITLINE_INLINE Vec<V, 2> evened(const Vec<V, 2>& errors) const {
    // Weights that follow the residuals leave the axes less well known.
    const V dof = is_plain_fit() ? record_.spare() : mul_add(record_.spare(), V(0.4), V(0.6));
    const auto [a, b] = errors;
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
                  select(a >= b, Vec<V, 2>{larger, smaller}, Vec<V, 2>{smaller, larger}), errors);
  }

  const Record<V>& record_;
};

}  // namespace fitline::FITLINE_ISA
