// The fast route for small calls. Each function returns None where it does not apply.
#include "bindings/small_input.hpp"
#include "bindings/topics.hpp"
#include "selections/orient.hpp"

namespace fitline::bindings {
namespace {

// `rare` is (through, toward, workers), which a call without them should not pay for.
py::object fit_with(const py::type& type, SmallInput& input, const py::tuple& rare) {
  const int dims = input.source.width;
  const bool anchored = !rare[0].is_none();
  const py::object toward = rare[1];
  const bool last = PyUnicode_CheckExact(toward.ptr()) &&
                    PyUnicode_CompareWithASCIIString(toward.ptr(), "last") == 0;
  SmallVector through;
  SmallVector vector;
  const bool has_vector = !toward.is_none() && !last;
  if (!SmallInput::is_valid_workers(rare[2]) || (anchored && !through.read(rare[0], dims)) ||
      (has_vector && (!vector.read(toward, dims) || vector.values == std::array<double, 3>{}))) {
    return py::none();
  }
  const LineColumns columns(dims);
  return input.result(type, anchored ? columns.end : columns.point,
                      anchored ? &through.row : nullptr, [&](const Job& job) {
                        kernels().fit_lines(job);
                        if (last) orient_by_chords(job);
                        if (has_vector) orient_toward(job, vector.values.data(), 0);
                      });
}

py::cpp_function small_fitter(const py::type& type) {
  check_result_type(type);
  return py::cpp_function([type](py::handle points, py::handle y, py::handle z, py::handle weights,
                                 py::handle nan_policy, py::handle rare) -> py::object {
    SmallInput input;
    if (!input.add_points(points, y, z) || !input.add_options(weights, nan_policy))
      return py::none();
    if (!rare.is_none()) return fit_with(type, input, rare.cast<py::tuple>());
    return input.result(type, LineColumns(input.source.width).point, nullptr, kernels().fit_lines);
  });
}

// The function serves one `Model`, and takes times as x if and only if `times`.
py::cpp_function small_regressor(const py::type& type, const py::object& model,
                                 const py::tuple& settings, bool times) {
  check_result_type(type);
  return py::cpp_function([type, model, times, options = regression_options(settings)](
                              py::handle x, py::handle y, py::handle weights, py::handle through,
                              py::handle nan_policy, py::handle workers) -> py::object {
    SmallInput input(times);
    std::optional<SmallVector> point;
    if (!input.add(x, 1) || !input.add(y, 1) || !input.add_options(weights, nan_policy) ||
        !SmallInput::is_valid_workers(workers) ||
        (!through.is_none() && (times || !point.emplace().read(through, 2)))) {
      return py::none();
    }
    py::object result = input.result(type, regression_columns(options, point.has_value()),
                                     point ? &point->row : nullptr,
                                     [&](const Job& job) { kernels().regress(job, options); });
    if (!result.is_none()) Stored::of(result).model = model.inc_ref().ptr();
    return result;
  });
}

py::object evaluate_small(int query_code, const py::array& record, int dims, py::handle first,
                          py::handle y, py::handle z) {
  const auto query = static_cast<Query>(query_code);
  SmallInput input;
  const bool plain =
      query_inputs(query, dims) == 1 ? input.add(first, 1) : input.add_points(first, y, z);
  const Source& source = input.source;
  if (!plain || source.width != query_inputs(query, dims) || source.rows > kMostSmallRows ||
      record.ndim() != 1) {
    return py::none();
  }
  const Index rows = query == Query::endpoints ? 2 : source.rows;
  const int outputs = query_outputs(query, dims);
  py::array result = outputs == 1 ? new_array<double>({rows}) : new_array<double>({rows, outputs});
  const Evaluation evaluation{.query = query,
                              .points = source,
                              .dims = dims,
                              .records = column_of_vector(record),
                              .column_stride = record.strides(0),
                              .columns = static_cast<int>(record.shape(0)),
                              .out = data_of<double>(result)};
  call_core(static_cast<double>(source.rows), 1,
            [&](Team& team) { kernels().evaluate(evaluation, team); });
  return result;
}

// cv2.fitLine's result: the direction above the point, as one column. In 2D, vx is not negative.
template <class T>
py::array opencv_column(const double* record, int dims) {
  const LineColumns columns(dims);
  const double* direction = record + columns.direction;
  py::array line = new_array<T>({2 * dims, 1});
  T* out = data_of<T>(line);
  for (int j = 0; j < dims; ++j) {
    out[j] = static_cast<T>(dims == 2 && direction[0] < 0 ? -direction[j] : direction[j]);
    out[dims + j] = static_cast<T>(record[columns.centroid + j]);
  }
  return line;
}

// Takes (n, d) and (n, 1, d) of any length. A `loss` of -1 is least squares. As in OpenCV,
// a line that is one of several best, or has not converged, is returned like any other.
py::object opencv_line(py::handle points, int loss, double scale, double tolerance) {
  SmallInput input;
  const auto is_contour = [&] {
    const auto array = py::reinterpret_borrow<py::array>(points);
    return py::isinstance<py::array>(points) && array.ndim() == 3 && array.shape(1) == 1;
  };
  if (!(input.add(points, 2) || (is_contour() && input.add(points, 3))) || input.source.width < 2)
    return py::none();
  const int dims = input.source.width;
  const int columns = LineColumns(dims).point;
  std::array<double, LineColumns(3).point + kRobustColumns> record = {0, kNaN};
  if (loss < 0) {
    input.solve(record.data(), columns, 1, nullptr, kernels().fit_lines);
  } else {
    const RobustOptions options{static_cast<Loss>(loss), scale, tolerance, /*all_pairs_points=*/16};
    input.solve(record.data(), columns + kRobustColumns, 100, nullptr,
                [&](const Job& job) { kernels().fit_robust(job, options, nullptr); });
  }
  if (std::isnan(record[1])) return py::none();
  const Type type = input.source.values[0].type;
  return type == Type::f64 || type == Type::extended ? opencv_column<double>(record.data(), dims)
                                                     : opencv_column<float>(record.data(), dims);
}

}  // namespace

void bind_small_calls(py::module_& module) {
  module.def("small_fitter", small_fitter);
  module.def("small_regressor", small_regressor);
  module.def("evaluate_small", evaluate_small);
  module.def("opencv_line", opencv_line);
}

}  // namespace fitline::bindings
