// From a selection to moments, and moments saved between calls.
#include "fitline/simd/routes.hpp"

#include "fitline/simd/batcher.hpp"
#include "fitline/simd/entry_points.hpp"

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

template <int D>
void merge_saved(const double* a, const double* b, double* state) {
  Moments<double, D> m = restore<D>(a);
  merge(m, restore<D>(b));
  save(m, state);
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
}

void merge_states(int dims, const double* a, const double* b, double* state) {
  (dims == 2 ? merge_saved<2> : merge_saved<3>)(a, b, state);
}

}  // namespace fitline::FITLINE_ISA
