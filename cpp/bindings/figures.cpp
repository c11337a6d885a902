// The fields of results, and the figures that take arguments.
#include "calls.hpp"
#include "stored.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

std::array<py::handle, kMemberCount<Status>> statuses;

bool is_count(Figure figure) { return figure == Figure::count || figure == Figure::dof; }

py::object to_number(Figure figure, double value) {
  if (figure == Figure::status)
    return py::reinterpret_borrow<py::object>(statuses.at(static_cast<int>(value)));
  return is_count(figure) ? owned(PyLong_FromDouble(value)) : py::float_(value);
}

template <class T>
py::object converted(const Array& array) {
  const Array result = Array::empty<T>(array.shape(array.ndim()));
  std::ranges::transform(array.values<const double>(), result.unchecked<T>(),
                         [](double value) { return static_cast<T>(value); });
  return result.object();
}

Shape with_figure_axes(Shape fits, const FigureShape& figure) {
  fits.insert(fits.end(), figure.extents.begin(), figure.extents.begin() + figure.rank);
  return fits;
}

py::object figure_of_one(Figure figure, const Stored& fit) {
  const FigureShape shape = figure_shape(figure, fit.form);
  const std::optional<int> column = stored_column(figure, fit.form);
  const auto write = [&](double* out) {
    if (!column) return compute(figure, fit.view_of_one(), std::span(out, shape.size()));
    for (int j = 0; j < shape.size(); ++j) out[j] = fit.one[*column + j];
  };
  if (shape.rank == 0) {
    double value = 0;
    write(&value);
    return to_number(figure, value);
  }
  const std::array<Index, 2> extents = {shape.extents[0], shape.extents[1]};
  const Array array = Array::empty<double>(std::span(extents).first(shape.rank));
  write(array.unchecked<double>());
  if (column) array.freeze();  // as it is for many fits
  return array.object();
}

py::object view_of_columns(const HeldRecords& fits, int column, const FigureShape& figure) {
  Shape strides;
  for (int axis = 0; axis < fits.axes; ++axis) strides.push_back(fits.array.stride(axis));
  if (figure.rank == 2) strides.push_back(figure.extents[1] * fits.array.stride(fits.axes));
  if (figure.rank > 0) strides.push_back(fits.array.stride(fits.axes));
  Column first = fits.array.first();
  first.data += column * fits.array.stride(fits.axes);
  return Array::over(first, with_figure_axes(fits.shape(), figure), strides, fits.array.object())
      .object();
}

py::object figure_over(Figure figure, const HeldRecords& fits, const Shape& shape, Grid& grid,
                       const FigureArguments& arguments) {
  const Array array =
      Array::empty<double>(with_figure_axes(shape, figure_shape(figure, fits.form)));
  const std::span<double> out = array.values<double>();
  const RecordsView records = fits.by_row(grid);
  call_library(0,
               [&](Execution execution) { compute(figure, records, out, arguments, execution); });
  if (array.ndim() == 0) return to_number(figure, out[0]);
  if (figure == Figure::status) return converted<std::uint8_t>(array);
  return is_count(figure) ? converted<Index>(array) : array.object();
}

py::object read_field(py::handle closure, py::handle result) {
  const auto figure = member<Figure>(closure);
  const Stored& stored = Stored::of(result);
  if (stored.many == nullptr) return figure_of_one(figure, stored);
  const HeldRecords fits(result);
  if (const auto column = stored_column(figure, fits.form))
    return view_of_columns(fits, *column, figure_shape(figure, fits.form));
  Grid grid(fits.shape());
  return figure_over(figure, fits, fits.shape(), grid, {});
}

// The fits and the arguments, which are arrays of doubles, broadcast to `shape`.
py::object compute_figure(py::handle result, py::handle figure, py::handle shape, py::handle vector,
                          py::handle place, py::handle other, py::handle quantile, py::handle slope,
                          py::handle intercept) {
  const HeldRecords fits(result);
  const Shape lengths = shape_from(shape);
  Grid grid(lengths);
  const auto numbers = [&](py::handle given) {
    return given.is_none() ? Column() : grid.by_row(Array(given), Array(given).ndim());
  };
  const auto columns = [&](py::handle given) {
    std::array<Column, 3> components = {};
    if (given.is_none()) return components;
    const Array vectors(given);
    const int axes = vectors.ndim() - 1;
    if (axes < 0 || vectors.length(axes) != fits.form.dims)
      throw py::value_error("the vectors do not suit the fits");
    for (int j = 0; j < fits.form.dims; ++j) {
      components[j] = grid.by_row(vectors, axes);
      components[j].data += j * vectors.stride(axes);
    }
    return components;
  };
  FigureArguments arguments{.vector = columns(vector),
                            .place = columns(place),
                            .quantile = numbers(quantile),
                            .slope = numbers(slope),
                            .intercept = numbers(intercept)};
  std::optional<HeldRecords> others;
  RecordsView other_view;
  if (!other.is_none()) arguments.other = &(other_view = others.emplace(other).by_row(grid));
  return figure_over(member<Figure>(figure), fits, lengths, grid, arguments);
}

// For a figure that is a record itself, from what `compute_figure` gave.
py::object derived(py::handle type, py::handle source, py::handle figure, py::handle records) {
  py::object result = new_result(type);
  Stored::blank(result).hold(derived_form(member<Figure>(figure), Stored::of(source).form),
                             Array(records));
  return result;
}

}  // namespace

void bind_figures(py::module_& module) {
  using py::literals::operator""_a;
  const py::object status = export_enum<Status>(module, "Status", true);
  status.attr("__doc__") =
      "How a fit turned out. For many fits, `status` is an array of these values.";
  for (std::size_t code = 0; code < statuses.size(); ++code)
    statuses[code] = status(code).release();
  export_enum<Figure>(module, "Figure");

  module.def("field_reader",
             [](py::handle figure) { return Direct<read_field>::make("read_field", figure); });
  module.def("compute", compute_figure, "result"_a, "figure"_a, "shape"_a, py::kw_only(),
             "vector"_a = py::none(), "place"_a = py::none(), "other"_a = py::none(),
             "quantile"_a = py::none(), "slope"_a = py::none(), "intercept"_a = py::none());
  module.def("derived", derived);
}

}  // namespace fitline::bindings
