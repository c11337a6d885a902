// Errors of a y-on-x line whose residuals follow each other, as an AR(1) process.
//
// With a lag-1 correlation ρ, n points say as much as n (1 - ρ) / (1 + ρ) independent ones (Santer
// and others, 2000). The residuals' own correlation r falls short of ρ by about (2 + 5ρ) / n.
#include "input/block.hpp"
#include "moments/measure.hpp"
#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {
namespace {

using Columns = RegressionColumns;

struct Residual {
  double run;
  double value;
};

// Weighted, and in the moments' units, which keep their squares in range.
std::vector<Residual> residuals_of(const Set<2>& set, const Moments<double, 2>& about_anchor) {
  const SplitPoint<double, 2> anchor = about_anchor.split_centroid();
  const auto block = make_scratch<Block<2>>();
  const auto offset = [&](int j, Index row) {
    const double low = block->wide[j] ? block->low[j][row] : 0;
    return ((block->high[j][row] - anchor.high[j]) + (low - anchor.low[j])) *
           invert_binade(about_anchor.unit[j]);
  };
  std::vector<Residual> residuals;
  residuals.reserve(static_cast<std::size_t>(about_anchor.count));
  for (Index done = 0; done < set.rows.count; done += kBlockRows) {
    if (done > 0) set.team.checkpoint();
    block->load(set.source, set.rows.part(done, kBlockRows));
    for (Index row = 0; row < block->size; ++row) {
      if (!(block->weight[row] > 0)) continue;
      const double run = offset(0, row);
      const double root = sqrt(block->weight[row] * invert_binade(about_anchor.weight_unit));
      residuals.push_back({run, root * mul_sub(about_anchor.shear[0], run, offset(1, row))});
    }
  }
  return residuals;
}

// Between those that follow each other in x.
double lag_correlation(std::vector<Residual> residuals) {
  if (!std::ranges::is_sorted(residuals, {}, &Residual::run))
    std::ranges::stable_sort(residuals, {}, &Residual::run);
  double squares = 0;
  double products = 0;
  double before = 0;
  for (const Residual& residual : residuals) {
    squares += residual.value * residual.value;
    products += residual.value * std::exchange(before, residual.value);
  }
  return squares > 0 ? products / squares : 0;
}

}  // namespace

RegressionRecord solve_with_ar1(const Assumptions& assumed, const Set<2>& set) {
  constexpr double kFewest = 20;  // for a correlation to be estimated
  Moments<double, 2> moments = measure<2>(set.source, set.rows, set.team);
  RegressionRecord record = solve_regression(assumed, moments, set.conditions);
  const double n = floor(record[kTally] / kStatusCodes);
  if (status_of(record[kTally]) != Status::ok || n < kFewest) return record;

  const SplitPoint<double, 2>* through = set.conditions.through;
  if (through != nullptr) moments = about(moments, through->high, through->low);
  const double fitted = through != nullptr ? 1 : 2;
  const double rho = std::clamp(
      (n * lag_correlation(residuals_of(set, moments)) + fitted) / (n - 2.5 * fitted), -0.9, 1.0);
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
