#include "request.hpp"

#include <pybind11/stl.h>

namespace fitline::bindings {

Input::Input(py::handle data) : grid(shape_from(field<"shape">(data))), data_(data) {
  const py::tuple columns = field<"coordinates">(data);
  const py::tuple names = field<"names">(data);
  if (columns.size() > points.coordinates.size())
    throw py::value_error("the data has too many coordinates");
  for (const py::handle column : columns) {
    points.names[points.dims] = PyUnicode_AsUTF8(names[points.dims].ptr());
    if (points.names[points.dims] == nullptr) throw py::error_already_set();
    points.coordinates[points.dims++] = view(column);
  }
  if (const py::object weights = field<"weights">(data); !weights.is_none())
    points.weights = view(weights);
  for (const py::handle mask : py::tuple(field<"masks">(data))) masks_.push_back(view(mask));
  points.masks = masks_;
  points.rows = grid.rows();
  points.stack = grid.stack();
  points.nan_policy = member<NanPolicy>(field<"nan_policy">(data));
}

Column Input::other(const std::string& name) { return view(field<"others">(data_)[py::str(name)]); }

Column Input::view(py::handle object) {
  const Array array(object);
  return grid.by_row(array, array.ndim());
}

LineOptions line_options(py::handle pins) {
  LineOptions options;
  if (const py::object through = field<"through">(pins); !through.is_none())
    options.through.emplace(Input(through).points);
  if (const py::object toward = field<"toward">(pins); !toward.is_none())
    options.toward.emplace(Input(toward).points);
  options.toward_last = field<"toward_last">(pins).cast<bool>();
  return options;
}

std::optional<Cone> cone_from(py::handle cone) {
  if (cone.is_none()) return std::nullopt;
  const auto [along, max_angle] = cone.cast<std::pair<std::array<double, 3>, double>>();
  return Cone{along, max_angle};
}

namespace {

TimeScale scale_of(py::handle model) {
  const py::object x = field<"x">(model);
  return {.tick = field<"tick">(x).cast<double>(), .per = field<"per">(x).cast<double>()};
}

}  // namespace

Model model_from(py::handle model) {
  return {.method = member<Method>(field<"method">(model)),
          .errors = member<Errors>(field<"errors">(model)),
          .variance_ratio = field<"variance_ratio">(model).cast<double>(),
          .scale = scale_of(model)};
}

RankOptions rank_options_from(py::handle model) {
  return {.method = member<RankMethod>(field<"method">(model)),
          .quantile = field<"quantile">(model).cast<double>(),
          .scale = scale_of(model)};
}

Request::Request(py::handle request)
    : input(field<"data">(request)),
      options(line_options(field<"pins">(request))),
      workers(field<"workers">(request).cast<int>()),
      shape(shape_from(field<"shape">(request))) {
  selection = read_plan(field<"plan">(request));
}

Selection Request::read_plan(py::handle plan) {
  const auto places = [&]() -> const Points* {
    const py::object at = field<"at">(plan);
    return at.is_none() ? nullptr : &at_.emplace(at).points;
  };
  const auto segments = [&] {
    Segments groups{Array(field<"offsets">(plan)).values<const Index>()};
    if (const py::object order = field<"indices">(plan); !order.is_none()) {
      groups.order = Array(order).column();
      groups.order_size = Array(order).length(0);
    }
    return groups;
  };
  switch (member<Route>(field<"route">(plan))) {
    case Route::sets:
      break;
    case Route::segments:
      return segments();
    case Route::labels: {
      const Array labels(field<"indices">(plan));
      const Column column = labels.column();
      if (labels.length(0) != input.points.rows) throw py::value_error("a row has no label");
      return Labels{column, Array(field<"keys">(plan)).values<const Index>()};
    }
    case Route::lists: {
      const Array matrix(field<"indices">(plan));
      if (matrix.ndim() != 2) throw py::value_error("indices must have shape (m, k)");
      Column indices = matrix.first();
      indices.stride = matrix.stride(1);
      return Lists{.indices = indices,
                   .length = matrix.length(1),
                   .fits = matrix.length(0),
                   .line_stride = matrix.stride(0)};
    }
    case Route::rolling: {
      Rolling rolling{.window = field<"window">(plan).cast<Index>(),
                      .min_count = field<"min_count">(plan).cast<Index>(),
                      .center = field<"center">(plan).cast<bool>(),
                      .extra_span = field<"extra_span">(plan).cast<double>()};
      if (const py::object on = field<"on">(plan); !on.is_none()) {
        rolling.on = Array(on).column();
        if (Array(on).length(0) != input.points.rows)
          throw py::value_error("on must have a value for each row");
      }
      if (!field<"offsets">(plan).is_none()) rolling.within = segments();
      return rolling;
    }
    case Route::nearest:
      return Nearest{field<"k">(plan).cast<Index>(), places(),
                     field<"radius">(plan).cast<std::optional<double>>()};
    case Route::within:
      return Within{field<"radius">(plan).cast<double>(), places()};
  }
  return Sets();
}

}  // namespace fitline::bindings
