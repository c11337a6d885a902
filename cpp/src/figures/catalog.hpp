// Which formula stands behind each Figure.
#pragma once

#include "figures/crossings.hpp"
#include "figures/regression_line.hpp"
#include "fitline/figures.hpp"
#include "input/source.hpp"

namespace fitline::FITLINE_ISA {

// One fit or a fit in each lane, with the arguments that go with them.
template <class V>
struct Subject {
  const RecordsView& fits;
  const FigureArguments& arguments;
  Index set;
  Index first;
  Index count;

  [[nodiscard]] FITLINE_INLINE Record<V> of(const RecordsView& records) const {
    return {records, start(records.first), count};
  }
  FITLINE_INLINE V operator[](const Column& argument) const {
    return read_lanes<V>(start(argument), argument.stride, count);
  }

  template <int D>
  [[nodiscard]] FITLINE_INLINE Vec<V, D> vector(const std::array<Column, 3>& columns) const {
    Vec<V, D> components;
    UNROLLED_FOR (int j = 0; j < D; ++j) components[j] = (*this)[columns[j]];
    return components;
  }

 private:
  [[nodiscard]] FITLINE_INLINE const std::byte* start(const Column& column) const {
    return start_of_set(column, fits.stack, set) + first * column.stride;
  }
};

// Writes the numbers of a figure, in C order.
template <class V, class Value>
FITLINE_INLINE V* flatten(const Value& value, V* out) {
  if constexpr (std::is_same_v<Value, V>) {
    *out++ = value;
  } else {
    for (const auto& part : value) out = flatten(part, out);
  }
  return out;
}

template <class V>
FITLINE_INLINE V square(V x) {
  return x * x;
}

// Each of these returns the end of what it wrote.

template <class V>
V* write_plane_figure(Figure figure, const Subject<V>& subject, V* out) {
  const Record<V> fit = subject.of(subject.fits);
  switch (figure) {
    case Figure::polar:
      return flatten(Axis<V, 2>(fit).polar(), out);
    case Figure::polar_covariance:
      return flatten(Uncertainty<V, 2>(fit).polar_covariance(), out);
    case Figure::intersection:
      return flatten(intersection_of(fit, subject.of(*subject.arguments.other)), out);
    default:
      return out;
  }
}

template <class V, int D>
V* write_line_figure(Figure figure, const Subject<V>& subject, V* out) {
  using enum Figure;
  using Statistics = LineStatistics<V, D>;
  constexpr LineColumns kColumns(D);
  const Record<V> fit = subject.of(subject.fits);
  const FigureArguments& given = subject.arguments;
  const auto chi2 = [&] { return square(fit[ModeColumns(fit.form()).root_chi2]); };
  switch (figure) {
    case centroid:
      return flatten(fit.template columns<D>(kColumns.centroid), out);
    case spread:
      return flatten(fit.template columns<D>(kColumns.spread), out);
    case scale:
      return flatten(fit[RobustColumns(fit.form()).scale], out);
    case point:
      return flatten(Axis<V, D>(fit).point, out);
    case direction:
      return flatten(Axis<V, D>(fit).direction, out);
    case moment:
      return flatten(Axis<V, D>(fit).moment(), out);
    case angle:
    case directed_angle:
      return flatten(Axis<V, D>(fit).angle_to(subject.template vector<D>(given.vector),
                                              figure == directed_angle),
                     out);
    case crossing:
      return flatten(crossing_of<V, D>(fit, subject.template vector<D>(given.place),
                                       subject.template vector<D>(given.vector)),
                     out);
    case closest_points:
      return flatten(Axis<V, D>(fit).closest_points(Axis<V, D>(subject.of(*given.other))), out);
    case rms:
      return flatten(Statistics(fit).rms(), out);
    case linearity:
      return flatten(Statistics(fit).linearity(), out);
    case axes:
      return flatten(Statistics(fit).axes(), out);
    case q:
      return flatten(Statistics(fit).q(), out);
    case q_eigenvalues:
      return flatten(Statistics(fit).q_eigenvalues(), out);
    case direction_stderr:
      return flatten(Uncertainty<V, D>(fit).direction_stderr(), out);
    case covariance:
      return flatten(Uncertainty<V, D>(fit).covariance(), out);
    case dof:
      return flatten(fit.dof() * V(D - 1), out);
    case rss:
      return flatten(chi2(), out);
    case mswd:
      return flatten(chi2() / (fit.spare() * V(D - 1)), out);
    default:
      return write_plane_figure(figure, subject, out);
  }
}

template <class V>
V* write_rank_figure(Figure figure, const Record<V>& fit, V* out) {
  switch (figure) {
    case Figure::limits:
      return flatten(fit.template columns<4>(RankColumns::kLimits), out);
    case Figure::s:
      return flatten(fit[RankColumns::kS], out);
    case Figure::tau:
      return flatten(fit[RankColumns::kTau], out);
    case Figure::kendall_pvalue:
      return flatten(normal_tails(fit[RankColumns::kZ]), out);
    case Figure::mean_x:
      return flatten(fit[RankColumns::kMeanX], out);
    default:
      return nullptr;
  }
}

template <class V>
V* write_regression_figure(Figure figure, const Subject<V>& subject, V* out) {
  const Estimates<V> fit(subject.of(subject.fits));
  const FigureArguments& given = subject.arguments;
  if (V* end = fit.form().is_ranked() ? write_rank_figure<V>(figure, fit, out) : nullptr)
    return end;
  switch (figure) {
    case Figure::centroid:
      return flatten(fit.centroid(), out);
    case Figure::slope:
      return flatten(fit.slope(), out);
    case Figure::intercept:
      return flatten(fit.intercept(), out);
    case Figure::dof:
      return flatten(fit.dof(), out);
    case Figure::r:
      return flatten(fit.r(), out);
    case Figure::r_squared:
      return flatten(square(fit.r()), out);
    case Figure::rss:
      return flatten(square(fit.root_rss()), out);
    case Figure::residual_std:
      return flatten(fit.residual_std(), out);
    case Figure::variance_mle:
      return flatten(square(fit.root_rss() / sqrt(fit.count())), out);
    case Figure::mswd:
      return flatten(square(fit.root_rss()) / fit.spare(), out);
    case Figure::saddle:
      return flatten(fit.saddle(), out);
    case Figure::spread_x:
      return flatten(fit.spread_x(), out);
    case Figure::total_weight:
      return flatten(square(fit.root_weight()), out);
    case Figure::inverse:
      return flatten(fit.inverse(), out);
    case Figure::line:
      return write_line_of(fit, out);
    case Figure::interval_dof:
      return flatten(interval_dof<V>(fit), out);
    case Figure::joint_dof:
      return flatten(joint_dof<V>(fit), out);
    case Figure::relation_t:
      return flatten(relation_t<V>(fit), out);
    case Figure::slope_stderr:
      return flatten(Inference<V>(fit).slope_stderr(), out);
    case Figure::intercept_stderr:
      return flatten(Inference<V>(fit).intercept_stderr(), out);
    case Figure::covariance:
      return flatten(Inference<V>(fit).covariance(), out);
    case Figure::limits:
      return flatten(Inference<V>(fit).limits(subject[given.quantile]), out);
    case Figure::slope_t:
      return flatten(Inference<V>(fit).slope_t(subject[given.slope]), out);
    case Figure::intercept_t:
      return flatten(Inference<V>(fit).intercept_t(subject[given.intercept]), out);
    case Figure::joint_f:
      return flatten(Inference<V>(fit).joint_f(subject[given.slope], subject[given.intercept]),
                     out);
    default:
      return out;
  }
}

template <class V>
V* write_meeting_figure(Figure figure, const Subject<V>& subject, V* out) {
  const Form& form = subject.fits.form;
  const int first = stored_column(figure, form).value_or(MeetingColumns(form.dims).rms);
  for (int j = 0; j < figure_shape(figure, form).size(); ++j)
    *out++ = subject.of(subject.fits)[first + j];
  return out;
}

template <class V>
FITLINE_INLINE V* write_figure(Figure figure, const Subject<V>& subject, V* out) {
  const Form& form = subject.fits.form;
  if (figure == Figure::count) return flatten(subject.of(subject.fits).count(), out);
  if (figure == Figure::status) return flatten(subject.of(subject.fits).status(), out);
  if (form.is_regression()) return write_regression_figure(figure, subject, out);
  if (form.kind == Kind::meeting) return write_meeting_figure(figure, subject, out);
  return form.dims == 2 ? write_line_figure<V, 2>(figure, subject, out)
                        : write_line_figure<V, 3>(figure, subject, out);
}

}  // namespace fitline::FITLINE_ISA
