// Regressions, on points whose figures are known exactly.
#include "checks.hpp"

namespace checks {
namespace {

using namespace fitline;

constexpr Index kPairs = 300'000;
constexpr double kRows = 2 * kPairs;
constexpr double kSlope = 1.5;
constexpr double kIntercept = -7;
constexpr double kNoise = 0.25;
constexpr double kMeanX = (kPairs - 1) / 2.0;
constexpr double kSquaresX = kRows * (kPairs * kPairs - 1) / 12;

// Two points at each whole x, one above the line and one below.
struct Ladder {
  std::vector<int> x;
  std::vector<float> y;

  Ladder() {
    for (int row = 0; row < 2 * kPairs; ++row) {
      x.push_back(row / 2);
      y.push_back(
          static_cast<float>(kSlope * x.back() + kIntercept + (row % 2 == 0 ? kNoise : -kNoise)));
    }
  }
};

void expect_ladder(const Regression& fit, double noise, const char* what) {
  const double slope_error = noise / std::sqrt(kSquaresX);
  const double intercept_error = std::hypot(noise / std::sqrt(kRows), kMeanX * slope_error);
  expect(fit.status() == Status::ok && fit.dof() == 2 * kPairs - 2, what);
  expect_near(fit.slope(), kSlope, 32 * kEpsilon * kSlope, what);
  expect_near(fit.intercept(), kIntercept, 64 * kEpsilon * kSlope * kMeanX, what);
  expect_near(fit.slope_stderr(), slope_error, 1e-8 * slope_error, what);
  expect_near(fit.intercept_stderr(), intercept_error, 1e-8 * intercept_error, what);
  expect_near(fit.limits(2).slope.high - fit.slope(), 2 * slope_error, 1e-6 * slope_error, what);
}

}  // namespace

void regressions() {
  const Ladder ladder;
  const Points xy = Points::columns(ladder.x, ladder.y);
  const auto regressed = [&](const char* what, const Model& model) {
    return on_any_workers(what, [&](Execution execution) {
      return regress_many(xy, Sets(), {.model = model, .execution = execution});
    })[0];
  };
  const double residual_std = kNoise * std::sqrt(kRows / (kRows - 2));
  const Regression fit = regressed("y on x", {});
  expect_ladder(fit, residual_std, "y on x");
  expect_ladder(Moments(xy).regress(), residual_std, "moments");
  expect_near(fit.residual_std(), residual_std, 1e-8 * kNoise, "residual_std");
  expect_near(fit.inverse().slope(), 1 / kSlope, 32 * kEpsilon, "inverse");
  expect_near(fit.residuals(xy, {4}).back(), -kNoise, 1e-8, "residuals");
  expect_near(fit.predict(Points::columns(std::array{10.0}))[0], 8, 1e-8, "predict");

  // With even noise, the jackknife's error is the usual one but for terms in 1 / n.
  const Regression jackknife = regressed("jackknife", {.errors = Errors::jackknife});
  expect_near(jackknife.slope_stderr() / fit.slope_stderr(), 1, 5 / kRows, "jackknife");

  const double exact = 0;
  const double error = 2 * kNoise;
  const YorkRegression weighed = on_any_workers("york", [&](Execution execution) {
    return york_many(xy, {Column::of(&exact, 0), Column::of(&error, 0)}, Sets(),
                     {.execution = execution});
  })[0];
  expect_ladder(weighed, error, "york");
  expect_near(weighed.chi2(), kRows / 4, 1e-8 * kRows, "chi2");

  const std::vector<double> slopes = regress_many(xy, Rolling{4}).all(Figure::slope);
  expect(std::isnan(slopes[2]), "a window that is not full");
  expect_near(slopes.back(), kSlope, 32 * kEpsilon * kSlope, "windows");

  // The rows again as two interleaved groups, with windows by a span that holds four of each.
  const auto rows = static_cast<Index>(kRows);
  std::vector<Index> ticks(rows);
  std::vector<Index> order(rows);
  for (Index i = 0; i < rows; ++i) {
    ticks[i] = i;
    order[i / 2 + i % 2 * (rows / 2)] = i;
  }
  const std::array<Index, 3> offsets = {0, rows / 2, rows};
  const Segments halves{offsets, Column::of(order.data()), rows};
  const auto spans = on_any_workers("spans", [&](Execution execution) {
    const Rolling by{.window = 8, .min_count = 2, .on = Column::of(ticks.data()), .within = halves};
    return regress_many(xy, by, {.execution = execution});
  });
  expect(spans[3].count() == 2 && spans[rows - 1].count() == 4, "spans within groups");

  std::vector<double> parts(2 * static_cast<std::size_t>(MomentsTable::width(2)));
  std::vector<double> total(parts.size() / 2);
  MomentsTable::measure(xy, halves, parts);
  const MomentsTable even(2, std::span(parts).first(total.size()), false);
  const MomentsTable odd(2, std::span(parts).last(total.size()), false);
  expect_ladder(MomentsTable::sum(even, {}, odd, {}, total).regress()[0], residual_std, "tables");
}

void ranks() {
  using namespace fitline;
  // y = 3x + 1, with every fifth value far off. Short sets list their slopes, and long ones count.
  for (const Index count : {20, 70'000}) {
    std::vector<double> x;
    std::vector<double> y;
    for (Index i = 0; i < count; ++i) {
      x.push_back(static_cast<double>(i));
      y.push_back(3 * x.back() + (i % 5 == 2 ? 1e6 : 1));
    }
    for (const RankMethod method : {RankMethod::theil_sen, RankMethod::passing_bablok}) {
      const auto fits = on_any_workers("ranks", [&](Execution execution) {
        return rank_regress_many(Points::columns(x, y), Sets(),
                                 {.method = method, .execution = execution});
      });
      expect(fits[0].slope() == 3 && fits[0].intercept() == 1, "a rank regression");
      expect(fits[0].limits().slope.low == 3 && fits[0].pvalue() < 0.01, "its limits and test");
    }
  }
}

}  // namespace checks
