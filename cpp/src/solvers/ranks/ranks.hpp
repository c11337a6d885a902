// The lines of Theil and Sen and of Passing and Bablok, with the Mann-Kendall test.
#pragma once

#include "solvers/ranks/listed_slopes.hpp"

namespace fitline::FITLINE_ISA {

using RankRecord = Vec<double, RankColumns::kEnd>;

// It keeps its memory from set to set. A third column of the source holds seasons.
class RankSolver {
 public:
  // `quantile` is the normal one, for the limits.
  RankSolver(const Form& form, double quantile) : form_(form), quantile_(quantile) {}

  RankRecord operator()(const Set<2>& set);

 private:
  // An estimate and its limits, in the series' units.
  struct Bounded {
    double low;
    double middle;
    double high;
  };

  template <class Source>
  Bounded sen_slopes(Source& source, const Concordance& pairs) const;
  template <class Source>
  Bounded shifted_slopes(Source& source, const Concordance& pairs) const;
  void add_line(const Bounded& slopes, const Set<2>& set, RankRecord& record);
  [[nodiscard]] Pack residuals_at(Index i, double slope) const;
  [[nodiscard]] double sign_spread(double slope, double height) const;
  [[nodiscard]] double waist(double slope, double height, double reach) const;
  Bounded height_at(double slope);
  Vec<double, 2> intercept_limits(const Bounded& slope, const Bounded& height, double zero);
  void pick_residuals(double slope, std::span<const Index> ranks, double* out);

  Form form_;
  double quantile_;
  Series series_;
  ListedSlopes listed_;
  Vec<double, 2> origin_ = {};  // of the residuals
  std::vector<double> residuals_;
};

}  // namespace fitline::FITLINE_ISA
