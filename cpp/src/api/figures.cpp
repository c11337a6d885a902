#include "fitline/figures.hpp"

#include "input/checks.hpp"
#include "kernels/kernels.hpp"
#include "solvers/layouts.hpp"

namespace fitline {
namespace {

[[noreturn]] void refuse(Figure figure, const std::string& reason) {
  throw NoMeaning(std::string(name_of(figure)) + " has no meaning " + reason);
}

void require_meaning(Figure figure, const Form& form) {
  const bool of_lines = figure < Figure::slope;
  if (figure < Figure::point) return;
  if (of_lines != form.is_line() || (figure == Figure::scale && form.kind != Kind::robust_line) ||
      (figure == Figure::mswd && form.kind != Kind::york)) {
    refuse(figure, "for a fit of kind " + std::string(name_of(form.kind)));
  }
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
  for (int j = 0; j < form.dims && (figure == angle || figure == directed_angle); ++j)
    need(arguments.vector[j]);
  if (figure == limits) need(arguments.quantile);
  if (figure == slope_t || figure == joint_f) need(arguments.slope);
  if (figure == intercept_t || figure == joint_f) need(arguments.intercept);
  if (figure == closest_points) {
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
      return {1, {dims, 1}};
    case moment:
      return dims == 2 ? FigureShape() : FigureShape{1, {3, 1}};
    case direction_stderr:
      return {1, {dims - 1, 1}};
    case inverse:
      return {1, {inverse_form(form).columns(), 1}};
    case axes:
    case q:
      return {2, {dims, dims}};
    case closest_points:
    case covariance:
    case limits:
      return {2, {2, dims}};
    default:
      return {};
  }
}

std::optional<int> stored_column(Figure figure, const Form& form) {
  if (!form.is_line())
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

Form inverse_form(const Form& form) {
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
