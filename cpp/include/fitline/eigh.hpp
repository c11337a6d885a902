// The closed-form eigensolver for symmetric 2×2 and 3×3 matrices.
#pragma once

#include "fitline/result.hpp"

namespace fitline {

// `size` matrices in each set of a stack. Only their lower triangles are read.
struct Matrices {
  int dims = 0;
  Column first;             // entry (0, 0) of each
  Index row_stride = 0;     // bytes
  Index column_stride = 0;  // bytes
  Index size = 1;
  std::span<const Index> stack = {};
};

struct Eigensystem {
  Vector values;   // ascending
  Matrix vectors;  // as columns
};

// Of the top left dims × dims entries. A matrix that is not finite gives NaN throughout.
Eigensystem eigh(const Matrix& matrix, int dims = 3);

// Writes `dims` values, and dims × dims components in C order, for each matrix in turn.
void eigh(const Matrices& matrices, std::span<double> values, std::span<double> vectors,
          const Execution& execution = {});

}  // namespace fitline
