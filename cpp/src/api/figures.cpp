#include "fitline/figures.hpp"

#include "input/checks.hpp"
#include "kernels/kernels.hpp"
#include "solvers/layouts.hpp"

namespace fitline {
namespace {

[[noreturn]] void refuse(Figure figure, const std::string& reason) {
  throw NoMeaning(std::string(name_of(figure)) + " has no meaning " + reason);
}

bool suits_kind(Figure figure, const Form& form) {
  switch (figure) {
    case Figure::count:
    case Figure::status:
      return true;
    case Figure::covariance:
      return !form.is_ranked();
    case Figure::centroid:
      return form.kind != Kind::meeting && !form.is_ranked();
    case Figure::point:
    case Figure::rms:
      return !form.is_regression();
    case Figure::dof:
    case Figure::rss:
      return (form.is_regression() && !form.is_ranked()) || form.kind == Kind::line_with_errors;
    case Figure::mswd:
      return form.kind == Kind::york || form.kind == Kind::line_with_errors;
    case Figure::scale:
      return form.kind == Kind::robust_line;
    case Figure::q:
    case Figure::q_eigenvalues:  // these need a line along the points' own axes
      return form.is_line() && !stores_errors(form);
    default:
      if (figure < Figure::slope) return form.is_line();
      return form.is_regression() &&
             (figure < Figure::s || (figure < Figure::slope_stderr) == form.is_ranked());
  }
}

void require_meaning(Figure figure, const Form& form) {
  if (!suits_kind(figure, form))
    refuse(figure, "for a fit of kind " + std::string(name_of(form.kind)));
  if (form.dims == 3 && (figure == Figure::polar || figure == Figure::polar_covariance))
    refuse(figure, "in 3D");
  if (form.dims == 3 && figure == Figure::intersection)
    refuse(figure, "in 3D, where lines pass each other: use meet or closest_points");
  if (figure == Figure::saddle && form.model.method != Method::orthogonal)
    refuse(figure, "for method='" + std::string(method_name(form)) + "', only for 'orthogonal'");
  if (figure == Figure::joint_f && form.through)
    throw NoMeaning("with through, the slope fixes the intercept: test one of them");
}

void require_arguments(Figure figure, const Form& form, const FigureArguments& arguments) {
  using enum Figure;
  const auto need = [](const Column& column) {
    require(column && holds(column, Type::f64), "the figure needs another argument, of doubles");
  };
  for (int j = 0; j < form.dims; ++j) {
    if (figure == angle || figure == directed_angle || figure == crossing)
      need(arguments.vector[j]);
    if (figure == crossing) need(arguments.place[j]);
  }
  if (figure == limits && !form.is_ranked()) need(arguments.quantile);
  if (figure == slope_t || figure == joint_f) need(arguments.slope);
  if (figure == intercept_t || figure == joint_f) need(arguments.intercept);
  if (figure == closest_points || figure == intersection) {
    const RecordsView* other = arguments.other;
    require(other != nullptr && other->form.is_line() && other->form.dims == form.dims,
            "other must be a line with as many coordinates as this one");
  }
}

}  // namespace

FigureShape figure_shape(Figure figure, const Form& form) {
  using enum Figure;
  require_meaning(figure, form);
  const int dims = form.dims;
  switch (figure) {
    case centroid:
    case point:
    case direction:
    case spread:
    case q_eigenvalues:
    case saddle:
    case polar:
      return {1, {dims, 1}};
    case moment:
      return dims == 2 ? FigureShape() : FigureShape{1, {3, 1}};
    case direction_stderr:
      return {1, {dims - 1, 1}};
    case inverse:
    case line:
    case crossing:
    case intersection:
      return {1, {derived_form(figure, form).columns(), 1}};
    case covariance:
      return form.is_line() ? FigureShape{2, {2 * dims, 2 * dims}} : FigureShape{2, {dims, dims}};
    case axes:
    case q:
      return {2, {dims, dims}};
    case closest_points:
    case polar_covariance:
    case limits:
      return {2, {2, dims}};
    default:
      return {};
  }
}

std::optional<int> stored_column(Figure figure, const Form& form) {
  if (form.kind == Kind::meeting) {
    if (figure == Figure::point) return MeetingColumns(form.dims).point;
    return figure == Figure::covariance ? std::optional(MeetingColumns(form.dims).covariance)
                                        : std::nullopt;
  }
  if (form.is_ranked() && figure == Figure::limits) return RankColumns::kLimits;
  if (form.is_regression())
    return figure == Figure::slope ? std::optional<int>(RegressionColumns::kSlope) : std::nullopt;
  switch (figure) {
    case Figure::direction:
      return LineColumns(form.dims).direction;
    case Figure::point:
      return point_column(form);
    case Figure::centroid:
      return LineColumns(form.dims).centroid;
    case Figure::spread:
      return LineColumns(form.dims).spread;
    default:
      return std::nullopt;
  }
}

void compute(Figure figure, const RecordsView& fits, std::span<double> out,
             const FigureArguments& arguments, const Execution& execution) {
  const int size = figure_shape(figure, fits.form).size();
  const Index count = count_sets(fits.stack, fits.size) * fits.size;
  require(std::ssize(out) == count * size, "out has the wrong size for the figure");
  if (count == 0) return;
  require_arguments(figure, fits.form, arguments);
  Team team(execution, 4.0 * static_cast<double>(out.size()));
  kernels().compute_figure(figure, fits, arguments, size, team, out.data());
}

Form derived_form(Figure figure, const Form& form) {
  if (figure == Figure::crossing || figure == Figure::intersection)
    return {.kind = Kind::meeting, .dims = form.dims};
  if (figure == Figure::line) {
    const bool known = form.model.errors == Errors::absolute;
    return {.kind = Kind::regression_line,
            .through = form.through,
            .dims = 2,
            .model = {.errors = known ? Errors::absolute : Errors::scaled}};
  }
  require(figure == Figure::inverse, "that figure is not a record");
  Form swapped = form;
  Model& model = swapped.model;
  if (form.kind == Kind::regression && form.model.method == Method::y_on_x)
    model.method = Method::x_on_y;
  if (form.model.method == Method::x_on_y) model.method = Method::y_on_x;
  model.variance_ratio = 1 / model.variance_ratio;
  model.scale = {};
  swapped.brief = false;
  return swapped;
}

}  // namespace fitline
