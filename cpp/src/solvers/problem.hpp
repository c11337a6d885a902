// What a solver is given, and what all solvers share. A solver returns a record. It knows neither
// how its rows were chosen nor where the record goes.
#pragma once

#include "input/source.hpp"
#include "moments/moments.hpp"
#include "platform/team.hpp"
#include "solvers/layouts.hpp"

namespace fitline::FITLINE_ISA {

// Eigenvalues closer than this, relatively, leave the line undetermined.
inline constexpr double kAmbiguousGap = 1e-12;

template <class V>
FITLINE_INLINE V code(Status status) {
  return V(static_cast<double>(status));
}

// What a fit is held to, beside its points.
template <class V, int D>
struct Conditions {
  const double* origins = nullptr;            // of the source; null where all are 0
  const SplitPoint<V, D>* through = nullptr;  // less the origins
  double min_count = 0;
};

// For a solver that needs more than moments.
template <int D>
struct Set {
  const Source& source;
  Rows rows;
  Conditions<double, D> conditions;
  Team& team;
};

// For a formula on moments.
template <class V, int D>
struct Problem {
  const Moments<V, D>& moments;  // about the point that the line passes through
  Vec<V, D> centroid;
  V points;  // the count, and one more for `through`
};

// The same moments, with the origins added back to the centre.
template <class V, int D>
Moments<V, D> from_zero(Moments<V, D> m, const double* origins) {
  for (int j = 0; j < D && origins != nullptr; ++j)
    shift(m.centre[j], m.centre_low[j], V(origins[j]) * invert_binade(m.unit[j]));
  return m;
}

// formula(Problem) returns a record whose tally holds the status alone. This adds `through`, the
// statuses that need no solving, and the count.
template <class V, int D, class Formula>
FITLINE_INLINE auto apply_formula(const Formula& formula, const Moments<V, D>& moments,
                                  const Conditions<V, D>& conditions) {
  const SplitPoint<V, D>* through = conditions.through;
  const bool moves = through != nullptr || conditions.origins != nullptr;
  Moments<V, D> moved;
  Vec<V, D> centroid;
  UNROLLED_FOR (int j = 0; j < D; ++j) centroid[j] = moments.centroid(j);
  if (moves) [[unlikely]] {
    moved = from_zero(moments, conditions.origins);
    UNROLLED_FOR (int j = 0; j < D; ++j) centroid[j] = moved.centroid(j);
    if (through != nullptr)
      moved = from_zero(about(moments, through->high, through->low), conditions.origins);
  }
  const V points = moments.count + V(through != nullptr ? 1 : 0);
  auto record = formula(Problem<V, D>{moves ? moved : moments, centroid, points});

  const auto flawed = moments.flaws > V(0);
  const auto failed = flawed || points < V(2) || moments.count < V(conditions.min_count);
  if (any(failed)) {
    record = select(failed, filled<std::tuple_size_v<decltype(record)>>(V(kNaN)), record);
    const V reason = select(flawed, code<V>(Status::nonfinite), code<V>(Status::too_few));
    record[kTally] = select(failed, reason, record[kTally]);
  }
  record[kTally] = mul_add(moments.count + moments.flaws, V(kStatusCodes), record[kTally]);
  return record;
}

template <std::size_t N>
bool has_line(const std::array<double, N>& record) {
  using enum Status;
  const Status status = status_of(record[kTally]);
  return status == ok || status == disc || status == ball || status == not_converged;
}

template <std::size_t N>
void set_status(std::array<double, N>& record, Status status) {
  record[kTally] += code<double>(status) - code<double>(status_of(record[kTally]));
}

// For a status that leaves no line.
template <std::size_t N>
void withdraw(std::array<double, N>& record, Status status) {
  set_status(record, status);
  std::fill(record.begin() + kTally + 1, record.end(), kNaN);
}

}  // namespace fitline::FITLINE_ISA
