// The fits that give a Line.
#include "kernels/entry_points.hpp"
#include "kernels/solving.hpp"
#include "moments/measure.hpp"
#include "solvers/robust/robust.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// The part of a result for each row that belongs to this set of the stack.
template <class T, int D>
T* rows_of(const Set<D>& set, T* all) {
  return all != nullptr ? all + set.rows.set * set.source.rows : nullptr;
}

template <int D>
std::array<double, kMostColumns> record_of(const RobustFit<D>& fit, const Form& form) {
  const RobustColumns columns(form);
  std::array<double, kMostColumns> record = {};
  std::ranges::copy(fit.line, record.begin());
  std::ranges::copy(fit.errors.direction, record.begin() + columns.direction_error);
  std::ranges::copy(fit.errors.position, record.begin() + columns.position_error);
  record[columns.waist] = fit.errors.waist;
  record[columns.scale] = fit.scale;
  return record;
}

template <int D>
void fit_robust_lines(const Call& call, const RobustOptions& options, double* weights) {
  solve_from_rows<D>(call, 200, [&](const Set<D>& set) {
    return record_of(solve_m_estimate(options, set, rows_of(set, weights)), call.records.form());
  });
}

template <int D>
void fit_ransac_lines(const Call& call, const RansacOptions& options, bool* inliers) {
  solve_from_rows<D>(call, 100, [&](const Set<D>& set) {
    return record_of(solve_ransac(options, set, rows_of(set, inliers)), call.records.form());
  });
}

template <int D>
void fit_one_line(const Source& source, Team& team, double* record) {
  const LineRecord<D> line =
      solve_line<D>(measure<D>(source, {0, 0, source.rows}, team), {source.any_origins()});
  std::ranges::copy(line, record);
}

}  // namespace

void fit_one_line(const Source& source, Team& team, double* record) {
  source.dims == 2 ? fit_one_line<2>(source, team, record) : fit_one_line<3>(source, team, record);
}

void fit_lines(const Call& call) {
  call.job.source.dims == 2 ? solve_from_moments<2>(call, LineFormula<2>())
                            : solve_from_moments<3>(call, LineFormula<3>());
}

void fit_robust_lines(const Call& call, const RobustOptions& options, double* weights) {
  call.job.source.dims == 2 ? fit_robust_lines<2>(call, options, weights)
                            : fit_robust_lines<3>(call, options, weights);
}

void fit_ransac_lines(const Call& call, const RansacOptions& options, bool* inliers) {
  call.job.source.dims == 2 ? fit_ransac_lines<2>(call, options, inliers)
                            : fit_ransac_lines<3>(call, options, inliers);
}

}  // namespace fitline::FITLINE_ISA
