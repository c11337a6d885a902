// The part of compat.fitLine that must not wait for Python, as OpenCV takes a microsecond.
#include <numbers>

#include "fitline/line.hpp"
#include "small_input.hpp"
#include "topics.hpp"

namespace fitline::bindings {
namespace {

// In 2D, OpenCV gives the cosine and sine of a float angle from -π/2 to π/2. So an upright line
// points up, and its vx is not 0, which callers rely on as they divide by it.
Vector opencv_direction(const Line& line) {
  const Vector direction = line.direction();
  if (line.dims() == 3) return direction;
  constexpr double kRounding = 32 * 0x1p-52;
  const double run = std::abs(direction[0]);
  if (run < 1e-7 && run * line.linearity() <= kRounding)
    return {std::cos(std::numbers::pi_v<float> / 2), 1};
  return direction[0] < 0 ? Vector{-direction[0], -direction[1]} : direction;
}

// The direction above the point, as one column.
template <class T>
py::object opencv_column(const Line& line, const Vector& direction) {
  const int dims = line.dims();
  const Vector point = line.point();
  const Array column = Array::empty<T>({2 * dims, 1});
  T* out = column.unchecked<T>();
  for (int j = 0; j < dims; ++j) {
    out[j] = static_cast<T>(direction[j]);
    out[dims + j] = static_cast<T>(point[j]);
  }
  return column.object();
}

// Takes (n, d) and (n, 1, d) of any length, and returns None for all else. A `loss` of None is
// least squares. As in OpenCV, a line that is one of several best, or has not converged, is
// returned like any other.
py::object opencv_line(py::handle /*closure*/, py::handle points, py::handle loss, py::handle scale,
                       py::handle tolerance) {
  SmallInput input;
  const auto is_contour = [&] {
    return PyArray_Check(points.ptr()) && Array(points).ndim() == 3 && Array(points).length(1) == 1;
  };
  if (!input.add(points, 2) && !(is_contour() && input.add(points, 3))) return py::none();
  std::optional<RobustOptions> robust;
  if (!loss.is_none()) {
    robust = {.loss = member<Loss>(loss),
              .scale = scale.cast<double>(),
              .tolerance = tolerance.cast<double>(),
              .all_pairs_points = 16,
              .standard_error = false};
  }
  const std::optional<Line> line =
      attempt(input.is_small() ? 1 : 0, [&](Execution execution) -> Line {
        LineOptions options;
        options.execution = execution;
        if (robust) return fit_robust(input.points, *robust, options);
        return fit(input.points, options);
      });
  if (!line) return py::none();
  const Vector direction = opencv_direction(*line);
  if (std::isnan(direction[0])) return py::none();
  const Type type = input.points.coordinates[0].type;
  return type == Type::f64 || type == Type::extended ? opencv_column<double>(*line, direction)
                                                     : opencv_column<float>(*line, direction);
}

}  // namespace

void bind_compat_opencv(py::module_& module) {
  module.attr("opencv_line") = Direct<opencv_line>::make("opencv_line");
}

}  // namespace fitline::bindings
