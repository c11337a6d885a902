#include "solvers/errors/errors.hpp"

#include "solvers/errors/sphere.hpp"
#include "solvers/errors/york.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
ErrorRecord<double, D> solve_with_errors(const Form& form, const Set<D>& set) {
  ErrorPoints<D> points(set.source, set.rows, set.team);
  auto plain = filled<std::tuple_size_v<ErrorRecord<double, D>>>(kNaN);
  std::copy_n(solve_line(points.moments(), set.conditions).begin(), line_end(form), plain.begin());
  if (!has_line(plain)) return plain;
  if (!points.has_errors()) {
    withdraw(plain, Status::no_errors);
    return plain;
  }

  const bool free = set.conditions.through == nullptr;
  points.place(set.conditions.through);
  Solution<double, D> line;
  if constexpr (D == 2) {
    line = york_solution(points, free);
  } else {
    line = SphereSearch(points, free, set.team).solve();
  }
  line.leave_units(points.unit(), points.error_unit());
  line.point = points.restore(line.point.high);
  if (!free) line.point = *set.conditions.through;
  for (int j = 0; j < D; ++j) shift(line.point.high[j], line.point.low[j], set.source.origins[j]);
  auto record = apply_formula(
      [&](const Problem<double, D>& problem) { return error_record(form, problem, line); },
      points.moments(), set.conditions);
  withdraw_if_lost(record, LineColumns(D).direction);
  return record;
}

template ErrorRecord<double, 2> solve_with_errors(const Form&, const Set<2>&);
template ErrorRecord<double, 3> solve_with_errors(const Form&, const Set<3>&);

}  // namespace fitline::FITLINE_ISA
