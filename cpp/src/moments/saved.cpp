#include "moments/saved.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
void merge_saved(const double* a, const double* b, const double* origins, double* sum) {
  constexpr int kOrigin = SavedColumns(D).origin;
  Moments<double, D> m = restore<D>(a);
  Moments<double, D> other = restore<D>(b);
  if (origins == nullptr) origins = (m.count >= other.count ? a : b) + kOrigin;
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

void merge_saved(int dims, const double* a, const double* b, const double* origins, double* sum) {
  dims == 2 ? merge_saved<2>(a, b, origins, sum) : merge_saved<3>(a, b, origins, sum);
}

}  // namespace fitline::FITLINE_ISA
