// From a selection to moments, and moments saved between calls.
#include "selections/routes.hpp"

#include "selections/batcher.hpp"
#include "kernels/entry_points.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Pickles hold this order, which is that of zip_moments.
template <int D>
Moments<double, D> restore(const double* state) {
  static_assert(sizeof(Moments<double, D>) == state_size(D) * sizeof(double));
  Moments<double, D> m = {};
  zip_moments(m, m, [&](double& field, double) { field = *state++; });
  return m;
}

template <int D>
void save(const Moments<double, D>& m, double* state) {
  zip_moments(m, m, [&](double field, double) { *state++ = field; });
}

// The smaller part moves to the origins of the larger.
template <int D>
void merge_saved(const double* a, const double* b, double* state) {
  Moments<double, D> m = restore<D>(a);
  Moments<double, D> other = restore<D>(b);
  const double* origins = (m.count >= other.count ? a : b) + state_size(D);
  for (int j = 0; j < D; ++j) {
    for (const auto& [part, saved] : {std::pair(&m, a), std::pair(&other, b)}) {
      Split gap = {saved[state_size(D) + j], 0};
      shift(gap.high, gap.low, -origins[j]);
      if (gap.high == 0) continue;
      if (part->unit[j] < 1) {
        Vec<double, D> unit = part->unit;
        unit[j] = 1;  // or the gap would overflow in it
        *part = in_units(*part, unit, part->weight_unit);
      }
      for (const double step : {gap.high, gap.low})
        shift(part->centre[j], part->centre_low[j], step / part->unit[j]);
    }
  }
  merge(m, other);
  save(m, state);
  std::copy_n(origins, D, state + state_size(D));
}

}  // namespace

template <int D>
void solve_selection(const Job& job, const Solver<D>& solver) {
  using enum Selection::Kind;
  const Selection& selection = job.selection;
  if (selection.kind == stack && selection.fits == 1) {
    solver.solve(measure<D>(job.source, selection.rows_of(0), job.team), 0);
  } else if (selection.kind == stored) {
    solver.solve(restore<D>(selection.state), 0);
  } else if (selection.kind == windows) {
    solve_windows(job, solver);
  } else if (selection.kind == nearest || selection.kind == within) {
    solve_neighborhoods(job, solver);
  } else {
    share_fits(selection, job.team, selection.index ? 8 : 3,
               [&] { return Batcher<D>(job, solver); });
  }
}

template void solve_selection<2>(const Job&, const Solver<2>&);
template void solve_selection<3>(const Job&, const Solver<3>&);

void accumulate(const Source& source, Team& team, double* state) {
  const Rows rows{0, 0, source.rows};
  if (source.width == 2) {
    save(measure<2>(source, rows, team), state);
  } else {
    save(measure<3>(source, rows, team), state);
  }
  for (int j = 0; j < source.width; ++j)
    state[state_size(source.width) + j] = source.values[j].origin;
}

void merge_states(int dims, const double* a, const double* b, double* state) {
  (dims == 2 ? merge_saved<2> : merge_saved<3>)(a, b, state);
}

}  // namespace fitline::FITLINE_ISA
