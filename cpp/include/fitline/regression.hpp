// A line y = slope·x + intercept with its statistics, and the fits that give one.
//
// The library has no distributions. Intervals take a quantile and tests give a statistic, both of
// Student's t with interval_dof() degrees of freedom.
#pragma once

#include "fitline/line.hpp"

namespace fitline {

struct Interval {
  double low;
  double high;
};

template <class T>
struct Coefficients {
  T slope;
  T intercept;
};

// What all regressions share.
class BaseRegression : public Result {
 public:
  using Result::Result;

  [[nodiscard]] double slope() const { return number(Figure::slope); }
  [[nodiscard]] double intercept() const { return number(Figure::intercept); }

  // These give the answers of `Query`, row after row.
  [[nodiscard]] std::vector<double> predict(const Points& x, Execution execution = {}) const {
    return answers(Query::predict, x, {.execution = execution});
  }
  [[nodiscard]] std::vector<double> residuals(const Points& xy, Execution execution = {}) const {
    return answers(Query::residual, xy, {.execution = execution});
  }

 protected:
  [[nodiscard]] Coefficients<Interval> limits_of(const FigureArguments& arguments) const {
    const Matrix ends = matrix(Figure::limits, arguments);
    return {{ends[0][0], ends[0][1]}, {ends[1][0], ends[1][1]}};
  }
};

class Regression : public BaseRegression {
 public:
  using BaseRegression::BaseRegression;

  [[nodiscard]] double slope_stderr() const { return number(Figure::slope_stderr); }
  [[nodiscard]] double intercept_stderr() const { return number(Figure::intercept_stderr); }
  // 2×2, of (slope, intercept).
  [[nodiscard]] Matrix covariance() const { return matrix(Figure::covariance); }
  // Pearson's correlation. With `through`, it is taken about that point.
  [[nodiscard]] double r() const { return number(Figure::r); }
  [[nodiscard]] double r_squared() const { return number(Figure::r_squared); }
  // The weighted sum of squares that the method minimises, and its degrees of freedom.
  [[nodiscard]] double rss() const { return number(Figure::rss); }
  [[nodiscard]] Index dof() const { return static_cast<Index>(number(Figure::dof)); }
  // sqrt(rss / dof), and rss / count.
  [[nodiscard]] double residual_std() const { return number(Figure::residual_std); }
  [[nodiscard]] double variance_mle() const { return number(Figure::variance_mle); }
  // The RMS of x about the centroid or `through`, and the sum of the weights.
  [[nodiscard]] double spread_x() const { return number(Figure::spread_x); }
  [[nodiscard]] double total_weight() const { return number(Figure::total_weight); }
  // For Method::orthogonal: the other critical line, which crosses the best at a right angle.
  [[nodiscard]] Coefficients<double> saddle() const;
  // The same line as x = slope·y + intercept.
  [[nodiscard]] Regression inverse() const { return derived<Regression>(Figure::inverse); }
  // The same line as geometry, with the same covariance.
  [[nodiscard]] Line line() const { return derived<Line>(Figure::line); }

  // NaN where there are none, and infinite where the errors are known.
  [[nodiscard]] double interval_dof() const { return number(Figure::interval_dof); }
  // Confidence limits. For 95%, pass the quantile at 0.975.
  [[nodiscard]] Coefficients<Interval> limits(double quantile) const {
    return limits_of({.quantile = Column::of(&quantile)});
  }
  // For the hypothesis of no linear relation, of that slope, and of that intercept.
  [[nodiscard]] double relation_t() const { return number(Figure::relation_t); }
  [[nodiscard]] double slope_t(double slope) const;
  [[nodiscard]] double intercept_t(double intercept) const;
  // For both at once: F, with 2 and joint_dof() degrees of freedom.
  [[nodiscard]] double joint_f(double slope, double intercept) const;
  [[nodiscard]] double joint_dof() const { return number(Figure::joint_dof); }

  // These too give the answers of `Query`.
  [[nodiscard]] std::vector<double> confidence_band(const Points& x, double quantile,
                                                    Execution execution = {}) const {
    return answers(Query::confidence_band, x,
                   {.quantile = Column::of(&quantile, 0), .execution = execution});
  }
  [[nodiscard]] std::vector<double> prediction_band(const Points& x, double quantile,
                                                    Execution execution = {}) const {
    return answers(Query::prediction_band, x,
                   {.quantile = Column::of(&quantile, 0), .execution = execution});
  }
  [[nodiscard]] std::vector<double> bias(const Points& x, double quantile,
                                         Execution execution = {}) const {
    return answers(Query::bias, x, {.quantile = Column::of(&quantile, 0), .execution = execution});
  }
  [[nodiscard]] std::vector<double> predict_x(const Points& y, double quantile,
                                              double replicates = 1,
                                              Execution execution = {}) const {
    return answers(
        Query::predict_x, y,
        {.quantile = Column::of(&quantile, 0), .execution = execution, .replicates = replicates});
  }
};

class YorkRegression : public Regression {
 public:
  using Regression::Regression;

  [[nodiscard]] double chi2() const { return rss(); }
  // chi2 / dof. It is near 1 if the errors account for the scatter.
  [[nodiscard]] double mswd() const { return number(Figure::mswd); }
};

Regression regress(const Points& xy, const RegressionOptions& options = {});
Many<Regression> regress_many(const Points& xy, const Selection& by,
                              const RegressionOptions& options = {});

// The global minimum of chi², for points that each have their own errors, and so no weights.
// Like the jackknife it reads each fit's rows, and does not take `Nearest` or `Within`.
YorkRegression york(const Points& xy, const PointErrors& errors, const YorkOptions& options = {});
Many<YorkRegression> york_many(const Points& xy, const PointErrors& errors, const Selection& by,
                               const YorkOptions& options = {});

}  // namespace fitline
