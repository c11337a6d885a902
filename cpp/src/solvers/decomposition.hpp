// All eigenvalues and eigenvectors of a symmetric matrix of any scale, from its lower triangle.
#pragma once

#include "solvers/eigen.hpp"

namespace fitline::FITLINE_ISA {

// As numpy.linalg.eigh: ascending values, and vectors as the columns of a matrix in C order.
template <class V, int D>
struct Decomposition {
  Vec<V, D> values;
  Vec<V, D * D> vectors;
};

template <class V>
FITLINE_INLINE Decomposition<V, 2> decompose_normalised(const Vec<V, 3>& a) {
  const auto [major, larger, smaller] = eigen2(a);
  return {{smaller, larger}, {-major[1], major[0], major[0], major[1]}};
}

template <class V>
FITLINE_INLINE Decomposition<V, 3> decompose_normalised(const Vec<V, 6>& a) {
  const auto times = [&](const Vec<V, 3>& v) {
    return Vec<V, 3>{dot(Vec<V, 3>{a[0], a[1], a[3]}, v), dot(Vec<V, 3>{a[1], a[2], a[4]}, v),
                     dot(Vec<V, 3>{a[3], a[4], a[5]}, v)};
  };
  const Isolated<V> apart = isolate(a);
  const Vec<V, 3> image = times(apart.first);
  const Eigen2<V> plane = eigen2(Vec<V, 3>{dot(apart.first, image), dot(apart.second, image),
                                           dot(apart.second, times(apart.second))});
  const V value = dot(apart.vector, times(apart.vector));
  const auto axes = apart.axes(plane);
  Decomposition<V, 3> result;
  result.values =
      select(apart.is_largest, Vec<V, 3>{plane.smaller, plane.larger, max(value, plane.larger)},
             Vec<V, 3>{min(value, plane.smaller), plane.smaller, plane.larger});
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column)
      result.vectors[row * 3 + column] = axes[2 - column][row];
  }
  return result;
}

// A matrix that is not finite gives NaN throughout.
template <int D, class V>
FITLINE_INLINE Decomposition<V, D> decompose(Vec<V, lower(D, 0)> a) {
  const V spoiler = dot(a, filled<lower(D, 0)>(V(0)));
  const V unit = normalise(a);
  Decomposition<V, D> result = decompose_normalised(a);
  for (V& value : result.values) value = mul_add(value, unit, spoiler);
  for (V& component : result.vectors) component += spoiler;
  return result;
}

}  // namespace fitline::FITLINE_ISA
