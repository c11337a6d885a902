// Eigenvalues and eigenvectors of a stack of symmetric matrices, kLanes at a time.
#include "input/block.hpp"
#include "solvers/eigen.hpp"
#include "kernels/entry_points.hpp"

namespace fitline::FITLINE_ISA {
namespace {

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

template <int D>
void decompose_rows(const Source& source, const Rows& rows, double* values, double* vectors) {
  constexpr int kEntries = lower(D, 0);
  Block<kEntries> block;
  block.fill(source, Gather(source, rows));
  const auto reader = block.reader();
  if (rows.count == 1) {
    Vec<double, kEntries> a;
    for (int j = 0; j < kEntries; ++j) a[j] = reader.at(0, j);
    const auto result = decompose<D, double>(a);
    std::ranges::copy(result.values, values);
    std::ranges::copy(result.vectors, vectors);
    return;
  }
  for_each_pack(reader, rows.count, [&](Index row, const Vec<Pack, kEntries>& a, PackMask) {
    const auto result = decompose<D, Pack>(a);
    store_interleaved(result.values, values + row * D, rows.count - row);
    store_interleaved(result.vectors, vectors + row * D * D, rows.count - row);
  });
}

}  // namespace

void eigh(const Source& matrices, Team& team, double* values, double* vectors) {
  constexpr Index kRows = 256;  // few, since each column strides through the same memory
  const Index dims = matrices.width == 3 ? 2 : 3;
  const Index total = matrices.sets() * matrices.rows;
  team.run(ceil_div(total, kBlockRows), static_cast<double>(total) * 60, [&](Index task) {
    const Index end = std::min(total, (task + 1) * kBlockRows);
    for (Index done = task * kBlockRows; done < end;) {
      const Rows rows = Rows{done / matrices.rows, 0, matrices.rows}.part(
          done % matrices.rows, std::min(kRows, end - done));
      (dims == 2 ? decompose_rows<2> : decompose_rows<3>)(matrices, rows, values + done * dims,
                                                          vectors + done * dims * dims);
      done += rows.count;
    }
  });
}

}  // namespace fitline::FITLINE_ISA
