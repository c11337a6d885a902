#include "moments/saved.hpp"

#include "moments/measure.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
void save(const Moments<double, D>& m, const double* origins, double* saved) {
  zip_moments(m, m, [&](double field, double) { *saved++ = field; });
  for (int j = 0; j < D; ++j) saved[j] = origins[j];
}

// The smaller part moves to the origins of the larger.
template <int D>
void merge_saved(const double* a, const double* b, double* sum) {
  constexpr int kOrigin = SavedColumns(D).origin;
  Moments<double, D> m = restore<D>(a);
  Moments<double, D> other = restore<D>(b);
  const double* origins = (m.count >= other.count ? a : b) + kOrigin;
  for (int j = 0; j < D; ++j) {
    for (const auto& [part, saved] : {std::pair(&m, a), std::pair(&other, b)}) {
      Split gap = {saved[kOrigin + j], 0};
      shift(gap.high, gap.low, -origins[j]);
      if (gap.high == 0) continue;
      if (part->unit[j] < 1) {
        Vec<double, D> unit = part->unit;
        unit[j] = 1;  // or the gap would overflow in it
        *part = in_units(*part, unit, part->weight_unit);
      }
      for (const double step : {gap.high, gap.low})
        shift(part->centre[j], part->centre_low[j], step / part->unit[j]);
    }
  }
  merge(m, other);
  save(m, origins, sum);
}

}  // namespace

void measure_and_save(const Source& source, Team& team, double* saved) {
  const Rows rows{0, 0, source.rows};
  if (source.dims == 2) {
    save(measure<2>(source, rows, team), source.origins.data(), saved);
  } else {
    save(measure<3>(source, rows, team), source.origins.data(), saved);
  }
}

void merge_saved(int dims, const double* a, const double* b, double* sum) {
  dims == 2 ? merge_saved<2>(a, b, sum) : merge_saved<3>(a, b, sum);
}

}  // namespace fitline::FITLINE_ISA
