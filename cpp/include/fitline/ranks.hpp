// Lines from the slopes between all pairs of points: Theil and Sen's, and Passing and Bablok's.
#pragma once

#include "fitline/regression.hpp"

namespace fitline {

// Its intercept is the median of y - slope·x.
class RankRegression : public BaseRegression {
 public:
  using BaseRegression::BaseRegression;

  // At the quantile that the fit was given.
  [[nodiscard]] Coefficients<Interval> limits() const { return limits_of({}); }

  // The Mann-Kendall test: concordant less discordant pairs, tau-b, and the two-sided p-value with
  // the corrections for ties and continuity.
  [[nodiscard]] double s() const { return number(Figure::s); }
  [[nodiscard]] double tau() const { return number(Figure::tau); }
  [[nodiscard]] double pvalue() const { return number(Figure::kendall_pvalue); }
};

// The points have no weights. These read each fit's rows, and do not take `Nearest` or `Within`.
RankRegression rank_regress(const Points& xy, const RankOptions& options = {});
Many<RankRegression> rank_regress_many(const Points& xy, const Selection& by,
                                       const RankOptions& options = {});

}  // namespace fitline
