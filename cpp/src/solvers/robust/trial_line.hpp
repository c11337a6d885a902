// A line on trial, and where points stand beside it.
#pragma once

#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

// Where kLanes points stand beside a line.
template <int D>
struct Offsets {
  Pack along;
  Vec<Pack, D - 1> across;
  Pack distance2;
};

template <int D>
struct TrialLine {
  SplitPoint<double, D> point;
  Vec<double, D> direction;
  std::array<Vec<double, D>, D - 1> across;
  double spread = 0;  // of the points that it was fitted to; 0 for a line through two points

  TrialLine(const SplitPoint<double, D>& origin, const Vec<double, D>& unit_direction)
      : point(origin), direction(unit_direction) {
    if constexpr (D == 2) {
      across[0] = {-direction[1], direction[0]};
    } else {
      across = plane_across(direction);
    }
  }

  [[nodiscard]] FITLINE_INLINE Vec<double, D> offset(Vec<double, D> p) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) p[j] = (p[j] - point.high[j]) - point.low[j];
    return p;
  }

  [[nodiscard]] FITLINE_INLINE double coordinate(const Vec<double, D>& p) const {
    return dot(offset(p), direction);
  }

  [[nodiscard]] FITLINE_INLINE double distance2(const Vec<double, D>& p) const {
    Vec<double, D - 1> off;
    UNROLLED_FOR (int k = 0; k < D - 1; ++k) off[k] = dot(offset(p), across[k]);
    return dot(off, off);
  }

  // The same for kLanes points, and for a line whose point has no low part.
  [[nodiscard]] FITLINE_INLINE Pack distance2(Vec<Pack, D> p) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) p[j] -= point.high[j];
    Vec<Pack, D - 1> off;
    UNROLLED_FOR (int k = 0; k < D - 1; ++k) {
      off[k] = p[0] * across[k][0];
      UNROLLED_FOR (int j = 1; j < D; ++j) off[k] = mul_add(p[j], Pack(across[k][j]), off[k]);
    }
    return dot(off, off);
  }

  // A distance within the rounding of its own arithmetic is 0, so exact fits are seen as such.
  [[nodiscard]] FITLINE_INLINE Offsets<D> offsets(Vec<Pack, D> p) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) p[j] = (p[j] - point.high[j]) - point.low[j];
    const auto component = [&](const Vec<double, D>& axis) {
      Pack sum = p[0] * axis[0];
      UNROLLED_FOR (int j = 1; j < D; ++j) sum = mul_add(p[j], Pack(axis[j]), sum);
      return sum;
    };
    Vec<Pack, D - 1> off;
    UNROLLED_FOR (int k = 0; k < D - 1; ++k) off[k] = component(across[k]);
    const Pack along = component(direction);
    const Pack distance2 = dot(off, off);
    const Pack rounding = mul_add(along, along, Pack(spread * spread)) * (64 * kEpsilon * kEpsilon);
    return {along, off, select(distance2 > rounding, distance2, 0.0)};
  }
};

// None if the two coincide.
template <int D>
FITLINE_INLINE std::optional<TrialLine<D>> line_from(const Vec<double, D>& a, Vec<double, D> b) {
  UNROLLED_FOR (int j = 0; j < D; ++j) b[j] -= a[j];
  if (largest_magnitude(b) == 0) return std::nullopt;
  normalise(b);
  return TrialLine<D>({a, {}}, unit_vector(b));
}

// The same, from the nearer: seen from a far outlier, all other points would round onto the line.
template <int D>
FITLINE_INLINE std::optional<TrialLine<D>> line_joining(const Vec<double, D>& a,
                                                        const Vec<double, D>& b) {
  const bool swapped = largest_magnitude(b) < largest_magnitude(a);
  return line_from<D>(swapped ? b : a, swapped ? a : b);
}

// The least-squares line, with its axes. None if the points coincide.
template <int D>
std::optional<TrialLine<D>> line_of(const Moments<double, D>& moments) {
  const Shape<double, D> shape = shape_of(moments);
  if (!(shape.spread[0] > 0)) return std::nullopt;
  TrialLine<D> line(moments.split_centroid(), shape.direction);
  line.spread = shape.spread[0];
  if constexpr (D == 3) line.across = {cross(shape.normal, shape.direction), shape.normal};
  return line;
}

template <int D>
class ConeTest {
 public:
  explicit ConeTest(const std::optional<Cone>& cone) {
    if (!cone) return;
    std::copy_n(cone->along.begin(), D, axis_.begin());
    normalise(axis_);
    axis_ = unit_vector(axis_);
    sine_ = std::sin(cone->max_angle);
  }

  [[nodiscard]] bool limits() const { return sine_ < 1; }

  [[nodiscard]] bool admits(const Vec<double, D>& direction) const {
    return !limits() || length_of(cross(direction, axis_)) <= sine_;
  }

 private:
  Vec<double, D> axis_ = {};
  double sine_ = 1;
};

}  // namespace fitline::FITLINE_ISA
