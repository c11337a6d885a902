// The line that is nearest to the points in the least-squares sense.
//
// It passes through the centroid, along the eigenvector of Q = tr(C) I - C with the smallest
// eigenvalue (arXiv:1907.06009, theorem 4.1), which is that of the covariance C with the largest.
// The spreads come from the factor R of C = RᵀR, because C has lost the thin ones to rounding.
#pragma once

#include "solvers/eigen.hpp"
#include "solvers/problem.hpp"

namespace fitline::FITLINE_ISA {

template <class V, int D>
struct Shape {
  Vec<V, D> direction;
  Vec<V, D> normal;  // the axis of least spread
  Vec<V, D> spread;
};

template <class V>
FITLINE_INLINE Shape<V, 2> shape_of_normalised(const Vec<V, 3>& r) {
  const Eigen2<V> e = eigen2(Vec<V, 3>{r[0] * r[0], r[0] * r[1], mul_add(r[1], r[1], r[2] * r[2])});
  const V along = sqrt(e.larger);
  // The product of the spreads is det R.
  const V across = min(r[0] * r[2] * inverse_or_zero(along), along);
  return {e.major, {-e.major[1], e.major[0]}, {along, across}};
}

template <class V>
FITLINE_INLINE Shape<V, 3> shape_of_normalised(const Vec<V, 6>& r) {
  const auto times = [&](const Vec<V, 3>& v) {
    return Vec<V, 3>{dot(Vec<V, 3>{r[0], r[1], r[3]}, v), mul_add(r[2], v[1], r[4] * v[2]),
                     r[5] * v[2]};
  };
  const Vec<V, 3> z = {r[3], r[4], r[5]};
  const Isolated<V> apart =
      isolate(Vec<V, 6>{r[0] * r[0], r[0] * r[1], mul_add(r[1], r[1], r[2] * r[2]), r[0] * r[3],
                        mul_add(r[1], r[3], r[2] * r[4]), dot(z, z)});
  const Vec<V, 3> first = times(apart.first);
  const Vec<V, 3> second = times(apart.second);
  const auto axes =
      apart.axes(eigen2(Vec<V, 3>{dot(first, first), dot(first, second), dot(second, second)}));

  // The first two spreads are the sides of a rectangle, and all three those of a box of volume
  // det R. Its area hardly feels an error in the axes.
  const Vec<V, 3> longest = times(axes[0]);
  Vec<V, 3> face = cross(longest, times(axes[1]));
  const V face_unit = normalise(face);
  const V length = sqrt(dot(longest, longest));
  const V area = sqrt(dot(face, face)) * face_unit;
  const V width = min(area * inverse_or_zero(length), length);
  const V depth = min(select(area > V(0), r[0] * r[2] * r[5] / area, V(0)), width);
  return {axes[0], axes[2], {length, width, depth}};
}

template <class V, int D>
FITLINE_INLINE Shape<V, D> shape_of(const Moments<V, D>& moments) {
  auto r = moments.factor();
  const V unit = normalise(r);
  Shape<V, D> shape = shape_of_normalised(r);
  for (V& spread : shape.spread) spread *= unit;
  return shape;
}

// The same axis, with its largest component positive.
template <class V, std::size_t N>
FITLINE_INLINE std::array<V, N> oriented(std::array<V, N> axis) {
  V largest = axis[0];
  UNROLLED_FOR (std::size_t j = 1; j < N; ++j)
    largest = select(abs(axis[j]) > abs(largest), axis[j], largest);
  const V sign = copysign(V(1), largest);
  for (V& component : axis) component = mul_add(component, sign, V(0));  // + 0 clears a -0
  return axis;
}

// All but the tally. Points that coincide have no axes.
template <class V, int D>
FITLINE_INLINE Vec<V, LineColumns(D).end> line_columns(const Shape<V, D>& shape,
                                                       const Vec<V, D>& centroid,
                                                       const SplitPoint<V, D>& point) {
  constexpr LineColumns kColumns(D);
  const V spoiler = select(largest_magnitude(shape.spread) > V(0), V(0), V(kNaN));
  const Vec<V, D> direction = oriented(shape.direction);
  Vec<V, kColumns.end> record;
  record[kTally] = V(0);
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    record[kColumns.direction + j] = direction[j] + spoiler;
    record[kColumns.spread + j] = shape.spread[j];
    record[kColumns.centroid + j] = centroid[j];
    record[kColumns.point + j] = point.high[j];
    record[kColumns.point_low + j] = point.low[j];
  }
  if constexpr (D == 3) {
    const Vec<V, 3> normal = oriented(shape.normal);
    UNROLLED_FOR (int j = 0; j < 3; ++j) record[kColumns.normal + j] = normal[j] + spoiler;
  }
  return record;
}

template <int D>
struct LineFormula {
  template <class V>
  FITLINE_INLINE Vec<V, LineColumns(D).end> operator()(const Problem<V, D>& problem) const {
    Shape<V, D> shape = shape_of(problem.moments);
    const V tied = shape.spread[0] * V(1 - kAmbiguousGap / 2);
    V status = select(shape.spread[1] >= tied, code<V>(Status::disc), code<V>(Status::ok));
    if constexpr (D == 3) status = select(shape.spread[2] >= tied, code<V>(Status::ball), status);
    status = select(shape.spread[0] > V(0), status, code<V>(Status::coincident));

    // n points span at most n - 1 dimensions.
    UNROLLED_FOR (int j = 0; j < D; ++j)
      shape.spread[j] = select(problem.points > V(j + 1), shape.spread[j], V(0));
    auto record = line_columns(shape, problem.centroid, problem.moments.split_centroid());
    record[kTally] = status;
    return record;
  }
};

template <int D>
using LineRecord = Vec<double, LineColumns(D).end>;

template <int D>
LineRecord<D> solve_line(const Moments<double, D>& moments,
                         const Conditions<double, D>& conditions);

}  // namespace fitline::FITLINE_ISA
