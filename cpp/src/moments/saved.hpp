// Moments that are kept between calls, as SavedColumns lays them out.
#pragma once

#include "input/source.hpp"
#include "moments/moments.hpp"
#include "moments/saved_layout.hpp"
#include "platform/team.hpp"

namespace fitline::FITLINE_ISA {

// Less their origins.
template <int D>
Moments<double, D> restore(const double* saved) {
  static_assert(sizeof(Moments<double, D>) == SavedColumns(D).origin * sizeof(double));
  Moments<double, D> m = {};
  zip_moments(m, m, [&](double& field, double) { field = *saved++; });
  return m;
}

void measure_and_save(const Source& source, Team& team, double* saved);

// `sum` may be one of the two.
void merge_saved(int dims, const double* a, const double* b, double* sum);

}  // namespace fitline::FITLINE_ISA
