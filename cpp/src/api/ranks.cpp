#include "fitline/ranks.hpp"

#include "api/fitting.hpp"
#include "input/checks.hpp"

namespace fitline {

RankRegression rank_regress(const Points& xy, const RankOptions& options) {
  return only<RankRegression>(rank_regress_many(xy, Sets(), options));
}

Many<RankRegression> rank_regress_many(const Points& xy, const Selection& by,
                                       const RankOptions& options) {
  require(xy.dims == 2 && !has_weights(xy), "a rank regression needs 2D points without weights");
  require(is_positive(options.quantile), "the quantile must be positive and finite");
  const bool sen = options.method == RankMethod::theil_sen;
  require(sen || !options.seasons, "only Theil and Sen's line has seasons");
  const Kind kind = sen ? Kind::theil_sen : Kind::passing_bablok;
  const Model model{.scale = options.scale};
  check_model(kind, model);
  Fitting fitting(xy, by, std::nullopt);
  fitting.require_rows(sen ? "theil_sen" : "passing_bablok");
  if (options.seasons) fitting.source().add(options.seasons, "seasons");
  return Many<RankRegression>(fitting.solve(
      fitting.form(kind, model), options.execution, 40,
      [&](const Call& call) { kernels().fit_rank_regressions(call, options.quantile); }));
}

}  // namespace fitline
