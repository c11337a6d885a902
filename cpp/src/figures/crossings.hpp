// Where a line crosses a plane or another line, as the record of a Meeting.
#pragma once

#include "figures/uncertainty.hpp"

namespace fitline::FITLINE_ISA {

// Directions closer than this, in radians, are parallel: it is twice their accuracy.
inline constexpr double kParallel = 64 * kEpsilon;

// For a direction and a normal of about unit length. Lines that hold their own errors may have
// axes of any scales, and each component of their direction is accurate on its own.
template <class V, std::size_t N>
FITLINE_INLINE Mask<V> is_parallel(const std::array<V, N>& direction,
                                   const std::array<V, N>& normal, bool any_scales) {
  V terms(any_scales ? 0 : 1);
  for (std::size_t j = 0; j < N && any_scales; ++j) terms += abs(direction[j] * normal[j]);
  return abs(dot(direction, normal)) <= V(kParallel) * terms;
}

template <class V, int D>
using MeetingRecord = Vec<V, MeetingColumns(D).end>;

template <class V, int D>
struct Encounter {
  Vec<V, D> point;
  Vec<V, lower(D, 0)> covariance = filled<lower(D, 0)>(V(0));
  V rms = 0;
  V count = 1;
  V status = 0;

  [[nodiscard]] FITLINE_INLINE MeetingRecord<V, D> record(Mask<V> parallel) const {
    constexpr MeetingColumns kColumns(D);
    const auto in_range = dot(point, filled<D>(V(0))) == V(0);
    parallel = parallel || (status == V(0) && !in_range);
    const V spoiler = select(parallel || !(abs(point[0]) >= V(0)), V(kNaN), V(0));
    MeetingRecord<V, D> record;
    std::ranges::copy(point, &record[kColumns.point]);
    std::ranges::copy(symmetric<D>(covariance), &record[kColumns.covariance]);
    record[kColumns.rms] = rms;
    UNROLLED_FOR (int column = 1; column < kColumns.end; ++column) record[column] += spoiler;
    record[kTally] =
        mul_add(count, V(kStatusCodes), select(parallel, code<V>(Status::parallel), status));
    return record;
  }

  // Adds what the errors of a line do to its crossing, at t, with a plane.
  FITLINE_INLINE void add_errors(const Record<V>& line, const Vec<V, D>& direction, V t,
                                 const Vec<V, D>& normal) {
    Vec<V, D> slide = direction;
    const V approach = dot(normal, direction);
    for (V& component : slide) component /= approach;
    for (const Mode<V, D>& mode : Uncertainty<V, D>(line).modes()) {
      const Vec<V, D> moved = mode.at(t);
      add_square(covariance, V(1), step(moved, -dot(normal, moved), slide));
    }
  }
};

template <class V, int D>
FITLINE_INLINE MeetingRecord<V, D> crossing_of(const Record<V>& record, const Vec<V, D>& place,
                                               Vec<V, D> normal) {
  const Axis<V, D> line(record);
  const V largest = largest_magnitude(normal);
  for (V& component : normal) component /= largest;
  const V approach = dot(normal, line.direction);
  const V t = dot(normal, line.offset(place, filled<D>(V(0)))) / approach;

  Encounter<V, D> found{.point = line.at(t), .status = record.status()};
  found.add_errors(record, line.direction, t, normal);
  // On a plane such as z = 0, that coordinate has no rounding.
  V others(-1);
  for (const V& component : normal) others += abs(component);
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    found.point[j] = select(others == V(0) && abs(normal[j]) == V(1) && abs(t) < V(kInfinity),
                            place[j], found.point[j]);
  }
  return found.record(is_parallel(line.direction, normal, stores_errors(record.form())));
}

// The two lines' errors are taken to be independent.
template <class V>
FITLINE_INLINE MeetingRecord<V, 2> intersection_of(const Record<V>& first,
                                                   const Record<V>& second) {
  const Axis<V, 2> a(first);
  const Axis<V, 2> b(second);
  const Vec<V, 2> gap = a.offset(b.point, b.point_low);
  const V sine = cross(a.direction, b.direction)[0];
  const V t = cross(gap, b.direction)[0] / sine;

  const auto has_first = abs(a.direction[0]) >= V(0);
  const auto has_second = abs(b.direction[0]) >= V(0);
  const auto first_says = !has_first || (has_second && first.status() > V(0));
  Encounter<V, 2> found{.point = a.at(t),
                        .count = V(2),
                        .status = select(first_says, first.status(), second.status())};
  found.add_errors(first, a.direction, t, b.left());
  found.add_errors(second, b.direction, cross(gap, a.direction)[0] / sine, a.left());
  return found.record(is_parallel(a.direction, b.left(),
                                  stores_errors(first.form()) && stores_errors(second.form())));
}

}  // namespace fitline::FITLINE_ISA
