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
  // The slope and its limits, in the series' units.
  struct Slopes {
    double low;
    double middle;
    double high;
  };

  template <class Source>
  Slopes sen_slopes(Source& source, const Concordance& pairs) const;
  template <class Source>
  Slopes shifted_slopes(Source& source, const Concordance& pairs, Team& team) const;
  void add_line(const Slopes& slopes, const Set<2>& set, RankRecord& record);
  void pick_residuals(double slope, std::span<const Index> ranks, double* out);

  Form form_;
  double quantile_;
  Series series_;
  ListedSlopes listed_;
  Vec<double, 2> origin_ = {};  // of the residuals
  std::vector<double> residuals_;
};

}  // namespace fitline::FITLINE_ISA
