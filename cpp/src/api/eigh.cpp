#include "fitline/eigh.hpp"

#include "input/checks.hpp"
#include "kernels/kernels.hpp"

namespace fitline {

void eigh(const Matrices& matrices, std::span<double> values, std::span<double> vectors,
          const Execution& execution) {
  const int dims = matrices.dims;
  require(dims == 2 || dims == 3, "the matrices must be 2x2 or 3x3");
  Points corners;
  corners.coordinates[0] = matrices.first;
  corners.dims = 1;
  corners.rows = matrices.size;
  corners.stack = matrices.stack;
  corners.names[0] = "matrices";
  Source entries(corners);
  const Index count = entries.sets * entries.rows;
  require(std::ssize(values) == count * dims && std::ssize(vectors) == count * dims * dims,
          "values or vectors has the wrong size for the matrices");
  if (count == 0) return;
  for (int j = 1; j < dims; ++j) {
    for (int k = 0; k <= j; ++k) {
      Column entry = matrices.first;
      entry.data += j * matrices.row_stride + k * matrices.column_stride;
      entries.add(entry, "matrices");
    }
  }
  Team team(execution, 5.0 * static_cast<double>(vectors.size()));
  kernels().decompose_all(entries, dims, team, values.data(), vectors.data());
}

Eigensystem eigh(const Matrix& matrix, int dims) {
  require(dims == 2 || dims == 3, "the matrix must be 2x2 or 3x3");
  Eigensystem system = {};
  std::array<double, 9> vectors = {};
  eigh({dims, Column::of(matrix[0].data()), sizeof(Vector), sizeof(double)},
       std::span(system.values).first(dims), std::span(vectors).first(dims * dims));
  for (int i = 0; i < dims * dims; ++i) system.vectors[i / dims][i % dims] = vectors[i];
  return system;
}

}  // namespace fitline
