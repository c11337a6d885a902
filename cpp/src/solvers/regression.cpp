#include "solvers/regression.hpp"

namespace fitline::FITLINE_ISA {

RegressionRecord solve_regression(const Assumptions& assumed, const Moments<double, 2>& moments,
                                  const Conditions<double, 2>& conditions) {
  auto record = filled<RegressionColumns::kFull>(kNaN);
  std::ranges::copy(apply_formula(RegressionFormula{{}, assumed}, moments, conditions),
                    record.begin());
  return record;
}

}  // namespace fitline::FITLINE_ISA
