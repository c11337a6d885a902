#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
LineRecord<D> solve_line(const Moments<double, D>& moments,
                         const Conditions<double, D>& conditions) {
  return apply_formula(LineFormula<D>(), moments, conditions);
}

template LineRecord<2> solve_line(const Moments<double, 2>&, const Conditions<double, 2>&);
template LineRecord<3> solve_line(const Moments<double, 3>&, const Conditions<double, 3>&);

}  // namespace fitline::FITLINE_ISA
