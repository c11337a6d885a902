#include "fitline/regression.hpp"

#include "api/fitting.hpp"
#include "input/checks.hpp"
#include "solvers/layouts.hpp"

namespace fitline {

void check_model(Kind kind, const Model& model) {
  const bool given = model.errors == Errors::absolute || model.errors == Errors::scaled;
  const bool takes_given =
      kind == Kind::york || kind == Kind::line_with_errors || kind == Kind::regression_line;
  require(takes_given ? given
                      : model.errors == Errors::analytic || (!given && kind == Kind::regression),
          "errors are absolute or scaled where they are given, and analytic, jackknife or ar1 for "
          "regress");
  require(is_positive(model.variance_ratio) &&
              (model.variance_ratio == 1 || model.method == Method::deming ||
               model.method == Method::weighted_deming),
          "variance_ratio must be positive and finite, and applies only to Deming's method");
  require(is_positive(model.scale.tick) && is_positive(model.scale.per),
          "the lengths of a time scale must be positive and finite");
}

Records fit_regressions(Fitting& fitting, const RegressionOptions& options, bool weighted) {
  const Source& source = fitting.source();
  const Model& model = options.model;
  require(source.dims == 2, "a regression needs 2D points");
  check_model(Kind::regression, model);
  const bool linnet = model.method == Method::weighted_deming;
  require(!linnet || (model.errors == Errors::jackknife && !weighted && !options.through &&
                      model.scale.ticks() == 1),
          "method='weighted_deming' has its own weights and the jackknife's errors, and takes no "
          "weights, through or times");
  require(model.errors != Errors::ar1 || model.method == Method::y_on_x,
          "errors='ar1' applies only to method='y_on_x'");
  const bool from_rows = model.errors != Errors::analytic;
  if (from_rows)
    fitting.require_rows(
        linnet ? "method='weighted_deming'"
               : (model.errors == Errors::ar1 ? "errors='ar1'" : "errors='jackknife'"));
  Form form = fitting.form(Kind::regression, model);
  form.weighted = weighted;
  // A fit for every row spends much of its time in writing, so it writes the least.
  form.brief = fitting.plan().slides() && model.method == Method::y_on_x && !from_rows &&
               !form.through && !source.weights && !is_wide(source.values[1]);
  try {
    return fitting.solve(form, options.execution, linnet ? 500 : (from_rows ? 10 : 1),
                         kernels().fit_regressions);
  } catch (const TooBrief&) {
    form.brief = false;
    return fitting.solve(form, options.execution, 1, kernels().fit_regressions);
  }
}

Regression regress(const Points& xy, const RegressionOptions& options) {
  Fitting fitting(xy, Sets(), options.through);
  return only<Regression>(fit_regressions(fitting, options, has_weights(xy)));
}

Many<Regression> regress_many(const Points& xy, const Selection& by,
                              const RegressionOptions& options) {
  Fitting fitting(xy, by, options.through);
  return Many<Regression>(fit_regressions(fitting, options, has_weights(xy)));
}

YorkRegression york(const Points& xy, const PointErrors& errors, const YorkOptions& options) {
  return only<YorkRegression>(york_many(xy, errors, Sets(), options));
}

Many<YorkRegression> york_many(const Points& xy, const PointErrors& errors, const Selection& by,
                               const YorkOptions& options) {
  require(xy.dims == 2 && !xy.weights, "york needs 2D points without weights");
  const Model model{.errors = options.errors, .scale = options.scale};
  check_model(Kind::york, model);
  Fitting fitting(xy, by, options.through);
  fitting.require_rows("york");
  const double uncorrelated = 0;
  fitting.source().add(errors.sx, "sx");
  fitting.source().add(errors.sy, "sy");
  fitting.source().add(errors.rho ? errors.rho : Column::of(&uncorrelated, 0), "rho");
  return Many<YorkRegression>(fitting.solve(fitting.form(Kind::york, model), options.execution, 100,
                                            kernels().fit_regressions));
}

Coefficients<double> Regression::saddle() const {
  const Vector line = vector(Figure::saddle);
  return {line[0], line[1]};
}

double Regression::slope_t(double slope) const {
  return number(Figure::slope_t, {.slope = Column::of(&slope)});
}

double Regression::intercept_t(double intercept) const {
  return number(Figure::intercept_t, {.intercept = Column::of(&intercept)});
}

double Regression::joint_f(double slope, double intercept) const {
  return number(Figure::joint_f,
                {.slope = Column::of(&slope), .intercept = Column::of(&intercept)});
}

}  // namespace fitline
