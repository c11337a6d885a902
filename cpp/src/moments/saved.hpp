// Moments that are kept between calls, as SavedColumns lays them out.
#pragma once

#include "moments/moments.hpp"
#include "moments/saved_layout.hpp"

namespace fitline::FITLINE_ISA {

// Less their origins.
template <int D>
Moments<double, D> restore(const double* saved) {
  static_assert(sizeof(Moments<double, D>) == SavedColumns(D).origin * sizeof(double));
  Moments<double, D> m = {};
  zip_moments(m, m, [&](double& field, double) { field = *saved++; });
  return m;
}

template <int D>
void save(const Moments<double, D>& m, const double* origins, double* saved) {
  zip_moments(m, m, [&](double field, double) { *saved++ = field; });
  for (int j = 0; j < D; ++j) saved[j] = origins[j];
}

// The sum, which may be one of the two, has the given origins, or else those of the larger.
void merge_saved(int dims, const double* a, const double* b, const double* origins, double* sum);

}  // namespace fitline::FITLINE_ISA
