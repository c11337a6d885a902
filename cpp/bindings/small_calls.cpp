// One set of plain arrays, straight from the user's arguments: in a small call, preparing them in
// Python would cost more than the fit. Each function returns None for whatever is not plainly
// fine, and Python then takes the general route, which has the messages.
#include "bindings/stored.hpp"
#include "bindings/topics.hpp"

namespace fitline::bindings {
namespace {

// Past this, Python's share of the time is small, and threads begin to pay.
constexpr Index kMostSmallRows = 1 << 17;

class SmallInput {
 public:
  SmallInput() {
    source.rows = -1;
    source.nan_policy = NanPolicy::propagate;
  }

  // Adds the columns of an (n, d) array, or one of shape (n,).
  bool add(py::handle object, int axes) {
    const std::optional<Column> first = plain_column(object, axes);
    if (!first) return false;
    const auto array = py::reinterpret_borrow<py::array>(object);
    const Index width = axes == 1 ? 1 : array.shape(axes - 1);
    if (source.width + width > 3) return false;
    for (Index j = 0; j < width; ++j) {
      source.values[source.width] = *first;
      source.values[source.width++].data += j * array.strides(axes - 1);
    }
    return true;
  }

  bool add_points(py::handle points, py::handle y, py::handle z) {
    if (y.is_none()) return z.is_none() && add(points, 2) && source.width >= 2;
    return add(points, 1) && add(y, 1) && (z.is_none() || add(z, 1));
  }

  bool add_options(py::handle weights, py::handle nan_policy, py::handle workers) {
    if (!weights.is_none()) source.weights = plain_column(weights, 1).value_or(Column());
    if (!weights.is_none() && !source.weights) return false;
    if (!workers.is_none() && !(PyLong_CheckExact(workers.ptr()) && workers > py::int_(0)))
      return false;
    if (!PyUnicode_CheckExact(nan_policy.ptr()) || !PyUnicode_IS_ASCII(nan_policy.ptr()))
      return false;
    const std::string_view policy(static_cast<const char*>(PyUnicode_DATA(nan_policy.ptr())),
                                  PyUnicode_GET_LENGTH(nan_policy.ptr()));
    if (policy == "omit") source.nan_policy = NanPolicy::omit;
    return policy == "raise" || policy == "omit" || policy == "propagate";
  }

  // Calls run(job), and returns whether the fit's status is OK.
  template <class Run>
  bool solve(double* record, int columns, double effort, const Run& run) const {
    const Selection whole{.length = source.rows};
    try {
      call_core(
          static_cast<double>(source.rows) * effort, source.rows > kMostSmallRows ? 0 : 1,
          [&](Team& team) { run(Job{source, whole, nullptr, {record, 0, 1, columns}, team}); });
    } catch (const std::invalid_argument&) {
      return false;
    }
    return status_of(record[kTally]) == Status::ok;
  }

  template <class Run>
  py::object result(const py::type& type, int columns, const Run& run) const {
    if (source.rows > kMostSmallRows) return py::none();
    py::object object = new_result(type);
    Stored& stored = Stored::of(object);
    stored.columns = columns;
    return solve(stored.record.data(), columns, 1, run) ? std::move(object) : py::none();
  }

  Source source;

 private:
  std::optional<Column> plain_column(py::handle object, int axes) {
    if (Py_TYPE(object.ptr()) != py::detail::npy_api::get().PyArray_Type_) return std::nullopt;
    const auto array = py::reinterpret_borrow<py::array>(object);
    if (array.ndim() != axes || (source.rows >= 0 && array.shape(0) != source.rows))
      return std::nullopt;
    std::optional<Column> column = column_of(array);
    if (!column || column->type == Type::ticks) return std::nullopt;
    column->stride = array.strides(0);
    source.rows = array.shape(0);
    return column;
  }
};

py::cpp_function small_fitter(const py::type& type) {
  check_result_type(type);
  return py::cpp_function([type](py::handle points, py::handle y, py::handle z, py::handle weights,
                                 py::handle nan_policy, py::handle workers) -> py::object {
    SmallInput input;
    if (!input.add_points(points, y, z) || !input.add_options(weights, nan_policy, workers))
      return py::none();
    return input.result(type, LineColumns(input.source.width).point, kernels().fit_lines);
  });
}

py::cpp_function small_regressor(const py::type& type, const py::object& model, int method) {
  check_result_type(type);
  const RegressionOptions options{.method = static_cast<Method>(method)};
  return py::cpp_function([type, model, options](py::handle x, py::handle y, py::handle weights,
                                                 py::handle nan_policy,
                                                 py::handle workers) -> py::object {
    SmallInput input;
    if (!input.add(x, 1) || !input.add(y, 1) || !input.add_options(weights, nan_policy, workers))
      return py::none();
    py::object result = input.result(type, RegressionColumns::kUsual,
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
  py::array result =
      query_outputs(query, dims) == 1 ? new_array<double>({rows}) : new_array<double>({rows, dims});
  const Evaluation evaluation{query,
                              source,
                              dims,
                              column_of_vector(record),
                              record.strides(0),
                              static_cast<int>(record.shape(0)),
                              nullptr,
                              1,
                              1,
                              1,
                              1,
                              data_of<double>(result)};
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
    input.solve(record.data(), columns, 1, kernels().fit_lines);
  } else {
    const RobustOptions options{static_cast<Loss>(loss), scale, tolerance, /*all_pairs_points=*/16};
    input.solve(record.data(), columns + kRobustColumns, 100,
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
