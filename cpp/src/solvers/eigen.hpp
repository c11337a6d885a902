// Closed-form eigenvectors of symmetric 2x2 and 3x3 matrices, given as lower triangles of about
// unit size.
//
// Of three eigenvalues, the largest or the smallest stands well apart from the others. Only that
// one is taken from the characteristic cubic. The other two come from a 2x2 problem in the plane
// across its eigenvector, which stays accurate when they are close (Eberly; Scherzinger and
// Dohrmann).
#pragma once

#include "platform/lanes.hpp"

namespace fitline::FITLINE_ISA {

template <class V, std::size_t N>
FITLINE_INLINE std::array<V, N> unit_vector(std::array<V, N> v) {
  const V length = sqrt(dot(v, v));
  for (V& component : v) component /= length;
  return v;
}

template <class V>
struct Eigen2 {
  Vec<V, 2> major;  // the eigenvector of `larger`
  V larger;
  V smaller;
};

// One Jacobi rotation.
template <class V>
FITLINE_INLINE Eigen2<V> eigen2(const Vec<V, 3>& a) {
  Vec<V, 2> off = {(a[0] - a[2]) * V(0.5), a[1]};
  normalise(off);
  const V sum = abs(off[0]) + sqrt(dot(off, off));
  const V along = select(sum > V(0), sum, V(1));
  const V shift = a[1] * (off[1] / along);
  return {unit_vector(select(off[0] >= V(0), Vec<V, 2>{along, off[1]}, Vec<V, 2>{off[1], along})),
          max(a[0], a[2]) + shift, min(a[0], a[2]) - shift};
}

// 2 cos(acos(r) / 3), the largest root of x³ - 3x = 2r, for r in [0, 1]: a polynomial that is good
// to 1.4e-6, and one step of Halley's method.
template <class V>
FITLINE_INLINE V largest_root(V r) {
  const V r2 = r * r;
  const V x = mul_add(mul_add(mul_add(V(0.003894603), r, V(-0.017932902)), r2,
                              mul_add(V(0.043799255), r, V(-0.095050028))),
                      r2, mul_add(V(0.333237713), r, V(1.732052122)));
  const V value = mul_add(mul_add(x, x, V(-3)), x, V(-2) * r);
  const V slope = mul_add(x, x, V(-1));  // a third of the derivative
  return x - value * slope / mul_sub(value, x, V(3) * slope * slope);
}

// An eigenvector, and two unit vectors that span the plane across it.
template <class V>
struct Isolated {
  Vec<V, 3> vector;
  Mask<V> is_largest;  // else it is the smallest
  Vec<V, 3> first;
  Vec<V, 3> second;

  [[nodiscard]] FITLINE_INLINE Vec<V, 3> in_plane(V a, V b) const {
    Vec<V, 3> v;
    UNROLLED_FOR (int j = 0; j < 3; ++j) v[j] = mul_add(a, first[j], b * second[j]);
    return v;
  }

  // All three eigenvectors, largest eigenvalue first, given the solution in the plane.
  [[nodiscard]] FITLINE_INLINE std::array<Vec<V, 3>, 3> axes(const Eigen2<V>& plane) const {
    const Vec<V, 3> major = in_plane(plane.major[0], plane.major[1]);
    const Vec<V, 3> minor = in_plane(-plane.major[1], plane.major[0]);
    return {select(is_largest, vector, major), select(is_largest, major, minor),
            select(is_largest, minor, vector)};
  }
};

// Completes a unit vector to an orthonormal basis, without a branch (Duff and others, 2017).
template <class V>
FITLINE_INLINE std::array<Vec<V, 3>, 2> plane_across(const Vec<V, 3>& v) {
  const V sign = copysign(V(1), v[2]);
  const V a = V(-1) / (sign + v[2]);
  const V b = v[0] * v[1] * a;
  return {{{mul_add(sign * v[0] * v[0], a, V(1)), sign * b, -sign * v[0]},
           {b, mul_add(v[1] * v[1], a, sign), -v[1]}}};
}

template <class V>
FITLINE_INLINE Isolated<V> isolate(const Vec<V, 6>& a) {
  // B = 3A - tr(A) I, from differences, so that its trace is zero to its own precision.
  const V d01 = a[0] - a[2];
  const V d02 = a[0] - a[5];
  const V d12 = a[2] - a[5];
  Vec<V, 6> b = {d01 + d02, V(3) * a[1], d12 - d01, V(3) * a[3], V(3) * a[4], -(d02 + d12)};
  normalise(b);
  const auto [xx, xy, yy, xz, yz, zz] = b;

  // B's eigenvalues are p x, where x³ - 3x = det(B) / p³.
  const Vec<V, 3> diagonal = {xx, yy, zz};
  const Vec<V, 3> off = {xy, xz, yz};
  const V p2 = mul_add(dot(diagonal, diagonal), V(1.0 / 6), dot(off, off) * V(1.0 / 3));
  const V det = dot(Vec<V, 3>{xx, xy, xz}, cross(Vec<V, 3>{xy, yy, yz}, Vec<V, 3>{xz, yz, zz}));
  const V p = sqrt(p2);
  const V r = abs(det) * (V(0.5) / (p2 * p2)) * p;
  const auto is_largest = det >= V(0);
  const V value = select(is_largest, p, -p) * largest_root(r);

  // Each column of the adjugate of B - value I is a multiple of the eigenvector. The column with
  // the largest diagonal entry is the longest.
  const V x = xx - value;
  const V y = yy - value;
  const V z = zz - value;
  const Vec<V, 3> cx = {mul_sub(yz, yz, y * z), mul_sub(xy, z, xz * yz), mul_sub(xz, y, xy * yz)};
  const Vec<V, 3> cy = {cx[1], mul_sub(xz, xz, x * z), mul_sub(yz, x, xy * xz)};
  const Vec<V, 3> cz = {cx[2], cy[2], mul_sub(xy, xy, x * y)};
  const Vec<V, 3> column = select(cz[2] > max(cx[0], cy[1]), cz, select(cy[1] > cx[0], cy, cx));
  const Vec<V, 3> vector = unit_vector(select(p2 > V(0), column, Vec<V, 3>{V(1), V(0), V(0)}));
  const auto [first, second] = plane_across(vector);
  return {vector, is_largest, first, second};
}

}  // namespace fitline::FITLINE_ISA
