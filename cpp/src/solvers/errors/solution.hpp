// The most likely line through points with errors, as each of its solvers gives it, and its record.
#pragma once

#include "solvers/cholesky.hpp"
#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

// A chart gives the other coordinates of a line as linear functions of one, its axis. They follow
// the axis in cyclic order, so `step` is 0 for the axis itself.
template <class V, std::size_t N>
FITLINE_INLINE V in_chart(V axis, int step, const std::array<V, N>& vector) {
  V component = vector[step];
  UNROLLED_FOR (std::size_t j = 1; j < N; ++j)
    component = select(axis == V(j), vector[(j + step) % N], component);
  return component;
}

template <class V, std::size_t N>
FITLINE_INLINE V largest_axis(const std::array<V, N>& vector) {
  const V largest = largest_magnitude(vector);
  V axis(0);
  UNROLLED_FOR (std::size_t j = 1; j < N; ++j) axis = select(abs(vector[j]) == largest, V(j), axis);
  return axis;
}

template <class V, int D>
struct Solution {
  static constexpr int kAcross = D - 1;
  static constexpr int kUnknowns = 2 * kAcross;

  SplitPoint<V, D> point;  // less the source's origins
  Vec<V, D> direction;     // of any length
  V axis;
  // As in ModeColumns, but each turn is an error of this `direction`.
  Vec<V, lower(kUnknowns, 0)> modes = filled<lower(kUnknowns, 0)>(V(0));
  V root_chi2;
  V noise = 0;  // the share of the adjusted points' variance along the line that is error
  V status = code<V>(Status::ok);

  // For a solution in which coordinate j is in unit[j], and its errors in unit[j] * error_unit.
  FITLINE_INLINE void leave_units(const Vec<V, D>& unit, V error_unit) {
    UNROLLED_FOR (int j = 0; j < D; ++j) direction[j] *= unit[j];
    UNROLLED_FOR (int k = 0; k < kUnknowns; ++k) {
      const V factor = in_chart(axis, 1 + k % kAcross, unit) * error_unit;
      UNROLLED_FOR (int mode = k; mode < kUnknowns; ++mode) modes[lower(mode, k)] *= factor;
    }
    root_chi2 /= error_unit;
    noise *= error_unit * error_unit;
  }
};

// How points lie about a line. for_each(visit) calls visit(offset) for each of some offsets from
// the line's point, whose squares sum to the points' mean square over unit².
template <class V, int D, class ForEach>
FITLINE_INLINE Shape<V, D> shape_about(const Vec<V, D>& direction, V unit,
                                       const ForEach& for_each) {
  std::array<Vec<V, D>, D> axes = {direction};
  if constexpr (D == 2) {
    axes[1] = {-direction[1], direction[0]};
  } else {
    const std::array<Vec<V, 3>, 2> plane = plane_across(direction);
    Vec<V, 3> across = filled<3>(V(0));
    for_each([&](const Vec<V, 3>& offset) FITLINE_INLINE_LAMBDA {
      add_square(across, V(1), Vec<V, 2>{dot(offset, plane[0]), dot(offset, plane[1])});
    });
    axes = Isolated<V>{direction, Mask<V>(true), plane[0], plane[1]}.axes(eigen2(across));
  }
  Vec<V, D> spread = filled<D>(V(0));
  for_each([&](const Vec<V, D>& offset) FITLINE_INLINE_LAMBDA {
    UNROLLED_FOR (int j = 0; j < D; ++j)
      spread[j] = mul_add(dot(offset, axes[j]), dot(offset, axes[j]), spread[j]);
  });
  for (V& squares : spread) squares = sqrt(squares) * unit;
  return {direction, axes.back(), spread};
}

template <class V, int D>
using ErrorRecord =
    Vec<V, ModeColumns({.kind = Kind::line_with_errors, .through = true, .dims = D}).end>;

// The tally holds the status alone. `points` is the count, and one more for `through`.
template <class V, int D, class ForEach>
FITLINE_INLINE ErrorRecord<V, D> error_record(const Form& form, const Solution<V, D>& solution,
                                              const Vec<V, D>& centroid, V points, V unit,
                                              const ForEach& for_each_offset) {
  constexpr int kAcross = D - 1;
  const V per_length = V(1) / length_of(solution.direction);
  Vec<V, D> direction = solution.direction;
  for (V& component : direction) component *= per_length;
  Shape<V, D> shape = shape_about<V, D>(direction, unit, for_each_offset);
  UNROLLED_FOR (int j = 1; j < D; ++j)
    shape.spread[j] = select(points > V(2), shape.spread[j], V(0));

  ErrorRecord<V, D> record;
  const auto line =
      line_columns(shape, form.through ? centroid : solution.point.high, solution.point);
  UNROLLED_FOR (std::size_t j = 0; j < record.size(); ++j)
    record[j] = j < line.size() ? line[j] : V(0);
  record[kTally] = solution.status;

  const V root_chi2 = select(points > V(2), solution.root_chi2, V(0));
  const V scale =
      form.model.errors == Errors::scaled ? root_chi2 / sqrt(V(kAcross) * (points - V(2))) : V(1);
  // Fuller's second-order term. The usual, first-order errors stand while they are within 5% of it.
  const V signal = mul_sub(solution.noise * scale, scale, V(1));
  const V widened = scale * select(signal > V(0), max(V(0.95) / signal, V(1)), V(kNaN));
  const V per_turn = copysign(per_length, in_chart(solution.axis, 0, direction));
  const ModeColumns columns(form);
  record[columns.axis] = solution.axis;
  UNROLLED_FOR (int mode = 0; mode < 2 * kAcross; ++mode) {
    UNROLLED_FOR (int k = 0; k <= mode; ++k) {
      const V error = solution.modes[lower(mode, k)] * (mode < kAcross ? scale : widened);
      record[columns.modes + lower(mode, k)] =
          k >= kAcross ? error * per_turn : (form.through ? V(0) : error);
    }
  }
  record[columns.root_chi2] = root_chi2;
  return record;
}

// The same, from moments that have the same origin as the solution's point.
template <class V, int D>
FITLINE_INLINE ErrorRecord<V, D> error_record(const Form& form, const Problem<V, D>& problem,
                                              const Solution<V, D>& solution) {
  constexpr int kFactor = lower(D, 0);
  const SplitPoint<V, D> centre = problem.moments.split_centroid();
  Vec<V, kFactor + D> rows;  // those of the factor, and the centre's offset
  std::ranges::copy(problem.moments.factor(), rows.begin());
  UNROLLED_FOR (int j = 0; j < D; ++j)
    rows[kFactor + j] =
        (centre.high[j] - solution.point.high[j]) + (centre.low[j] - solution.point.low[j]);
  const V unit = normalise(rows);
  auto record = error_record(form, solution, problem.centroid, problem.points, unit,
                             [&](const auto& visit) FITLINE_INLINE_LAMBDA {
                               UNROLLED_FOR (int k = 0; k <= D; ++k) {
                                 Vec<V, D> offset;
                                 UNROLLED_FOR (int j = 0; j < D; ++j)
                                   offset[j] = k == D ? rows[kFactor + j]
                                                      : (k <= j ? rows[lower(j, k)] : V(0));
                                 visit(offset);
                               }
                             });
  const auto apart = largest_magnitude(problem.moments.factor()) > V(0);
  if (all(apart)) return record;
  // The solution means nothing where the points coincide.
  auto none = filled<std::tuple_size_v<ErrorRecord<V, D>>>(V(kNaN));
  std::copy_n(LineFormula<D>()(problem).begin(), line_end(form), none.begin());
  return select(apart, record, none);
}

}  // namespace fitline::FITLINE_ISA
