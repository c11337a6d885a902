// `toward`: turns the stored directions of a job's lines where they point away from a vector.
#pragma once

#include "kernels/kernels.hpp"

namespace fitline {

// Fit i takes the vector at vectors + i * stride.
void orient_toward(const Job& job, const double* vectors, Index stride);

// Each fit takes the vector from the first of its points to the last.
void orient_by_chords(const Job& job);

}  // namespace fitline
