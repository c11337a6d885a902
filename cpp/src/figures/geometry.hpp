// A line as geometry. All of it works on offsets from the line's own point, so that no digits are
// lost far from the origin.
#pragma once

#include "figures/record.hpp"

namespace fitline::FITLINE_ISA {

template <class V, std::size_t N>
FITLINE_INLINE V length_of_cross(const std::array<V, N>& a, const std::array<V, N>& b) {
  if constexpr (N == 2) {
    return abs(cross(a, b)[0]);
  } else {
    return length_of(cross(a, b));
  }
}

template <class V, int D>
struct Axis {
  Vec<V, D> point;
  Vec<V, D> point_low;
  Vec<V, D> direction;

  // From records of V, or from one record for all lanes.
  template <class Stored>
  FITLINE_INLINE explicit Axis(const Record<Stored>& record) {
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      point[j] = record[point_column(record.form()) + j];
      point_low[j] = record.form().brief ? V(0) : V(record[LineColumns(D).point_low + j]);
      direction[j] = record[LineColumns(D).direction + j];
    }
  }

  // Of the place high + low.
  [[nodiscard]] FITLINE_INLINE Vec<V, D> offset(Vec<V, D> high, const Vec<V, D>& low) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) high[j] = (high[j] - point[j]) + (low[j] - point_low[j]);
    return high;
  }

  [[nodiscard]] FITLINE_INLINE Vec<V, D> at(V t) const {
    Vec<V, D> place = step(point_low, t, direction);
    UNROLLED_FOR (int j = 0; j < D; ++j) place[j] += point[j];
    return place;
  }

  [[nodiscard]] FITLINE_INLINE auto moment() const { return cross(point, direction); }

  [[nodiscard]] FITLINE_INLINE Vec<V, 2> left() const
    requires(D == 2)
  {
    return {-direction[1], direction[0]};
  }

  // It points away from the origin or, for a line through that, into the upper half plane.
  [[nodiscard]] FITLINE_INLINE Vec<V, 2> outward_normal() const
    requires(D == 2)
  {
    const Vec<V, 2> normal = left();
    const V reach = dot(normal, point);
    const V side = select(reach != V(0), reach, select(normal[1] != V(0), normal[1], normal[0]));
    return step(filled<2>(V(0)), copysign(V(1), side), normal);
  }

  [[nodiscard]] FITLINE_INLINE Vec<V, 2> polar() const
    requires(D == 2)
  {
    const Vec<V, 2> normal = outward_normal();
    return {abs(dot(normal, point) + dot(normal, point_low)), atan2(normal[1], normal[0])};
  }

  // From both the sine and the cosine, which keeps small angles.
  [[nodiscard]] FITLINE_INLINE V angle_to(Vec<V, D> other, bool directed) const {
    normalise(other);
    const V cosine = dot(direction, other);
    return atan2(length_of_cross(direction, other), directed ? cosine : abs(cosine));
  }

  // For parallel lines, `point` and its projection on the other.
  [[nodiscard]] FITLINE_INLINE std::array<Vec<V, D>, 2> closest_points(const Axis& other) const {
    const Vec<V, D> gap = offset(other.point, other.point_low);
    const auto normal = cross(direction, other.direction);
    const V sine2 = dot(normal, normal);
    const auto parallel = sine2 <= V(16 * kEpsilon * kEpsilon);
    const V t = select(parallel, V(0), dot(cross(gap, other.direction), normal) / sine2);
    return {at(t), other.at(-dot(step(gap, -t, direction), other.direction))};
  }
};

}  // namespace fitline::FITLINE_ISA
