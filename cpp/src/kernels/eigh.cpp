// Eigenvalues and eigenvectors of a stack of symmetric matrices, kLanes at a time.
#include "input/block.hpp"
#include "kernels/entry_points.hpp"
#include "kernels/stretches.hpp"
#include "solvers/decomposition.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
void decompose_rows(const Source& source, const Rows& rows, double* values, double* vectors) {
  constexpr int kEntries = lower(D, 0);
  const auto block = make_scratch<Block<kEntries>>();
  block->fill(source, Gather(source, rows));
  const auto reader = block->reader();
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

void decompose_all(const Source& matrices, int dims, Team& team, double* values, double* vectors) {
  constexpr Index kRows = 256;  // few, since each column strides through the same memory
  for_each_stretch(
      matrices.sets, matrices.rows, kRows, 60, team, [&](const Rows& rows, Index done) {
        (dims == 2 ? decompose_rows<2> : decompose_rows<3>)(matrices, rows, values + done * dims,
                                                            vectors + done * dims * dims);
      });
}

}  // namespace fitline::FITLINE_ISA
