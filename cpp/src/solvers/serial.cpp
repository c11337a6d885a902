// Errors of a y-on-x line whose residuals follow each other, as an AR(1) process.
//
// With a lag-1 correlation ρ, n points say as much as n (1 - ρ) / (1 + ρ) independent ones (Santer
// and others, 2000). The residuals' own correlation r falls short of ρ by about (2 + 5ρ) / n.
#include <numeric>

#include "moments/measure.hpp"
#include "moments/of_cloud.hpp"
#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RegressionColumns;

// Between the weighted residuals of points that follow each other in x.
double lag_correlation(Cloud<2>& cloud, const Moments<double, 2>& about_anchor) {
  const SplitPoint<double, 2> anchor = about_anchor.split_centroid();
  const double slope = about_anchor.shear[0] * (about_anchor.unit[1] / about_anchor.unit[0]);
  const double* x = cloud.plane[0];
  for (Index i = 0; i < cloud.count; ++i) {
    cloud.weight[i] =
        sqrt(cloud.prior[i]) * mul_sub(slope, (x[i] - anchor.high[0]) - anchor.low[0],
                                       (cloud.plane[1][i] - anchor.high[1]) - anchor.low[1]);
  }
  const std::span<std::uint32_t> order(cloud.place, cloud.count);
  std::iota(order.begin(), order.end(), 0);
  if (!std::is_sorted(x, x + cloud.count))
    std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return x[i]; });
  double squares = 0;
  double products = 0;
  double before = 0;
  for (const std::uint32_t i : order) {
    squares += cloud.weight[i] * cloud.weight[i];
    products += cloud.weight[i] * std::exchange(before, cloud.weight[i]);
  }
  return squares > 0 ? products / squares : 0;
}

}  // namespace

RegressionRecord solve_with_ar1(const Assumptions& assumed, const Set<2>& set) {
  constexpr double kFewest = 20;  // for a correlation to be estimated
  RegressionRecord record =
      solve_regression(assumed, measure<2>(set.source, set.rows, set.team), set.conditions);
  const double n = floor(record[kTally] / kStatusCodes);
  if (status_of(record[kTally]) != Status::ok || n < kFewest) return record;

  Cloud<2> cloud = Cloud<2>::load(set.source, set.rows, set.team, true);
  auto moments = Moments<double, 2>::plain(scatter_of(cloud));
  const SplitPoint<double, 2>* through = set.conditions.through;
  if (through != nullptr) {
    moments = about(moments,
                    {cloud.placement.place(0, through->high[0], through->low[0]),
                     cloud.placement.place(1, through->high[1], through->low[1])},
                    {});
  }
  const double fitted = through != nullptr ? 1 : 2;
  const double rho =
      std::clamp((n * lag_correlation(cloud, moments) + fitted) / (n - 2.5 * fitted), -0.9, 1.0);
  const double effective = n * (1 - rho) / (1 + rho);
  // Even a random walk's trend has a finite error, which the plain formula overstates.
  const double spare = max(effective - fitted, 1.0);
  const double error = record[Columns::kUnexplained] / sqrt(spare);
  record[Columns::kSlopeError] = error / record[Columns::kSpreadX];
  record[Columns::kHeightError] = through != nullptr ? 0 : error;
  record[Columns::kWaist] = 0;
  record[Columns::kEffectiveDof] = min(n - fitted, max(effective, 2.0));
  return record;
}

}  // namespace fitline::FITLINE_ISA
