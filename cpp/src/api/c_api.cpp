#include <cstdio>
#include <tuple>

#include "fitline/c_values.hpp"
#include "input/checks.hpp"

namespace fitline {
namespace {

static_assert(FITLINE_DISC == static_cast<int>(Status::disc) &&
              FITLINE_BALL == static_cast<int>(Status::ball) &&
              FITLINE_COINCIDENT == static_cast<int>(Status::coincident) &&
              FITLINE_TOO_FEW == static_cast<int>(Status::too_few) &&
              FITLINE_VERTICAL == static_cast<int>(Status::vertical) &&
              FITLINE_NONFINITE == static_cast<int>(Status::nonfinite));

constexpr Execution kOnThisThread = {1};

thread_local std::array<char, 256> last_error = {};

int failure(int code, const char* message) {
  std::ignore = std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return code;
}

template <class Call>
int guarded(const Call& call) noexcept {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    return failure(FITLINE_NO_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failure(FITLINE_INVALID, error.what());
  }
}

Type type_from(const fitline_column& column) {
  const auto& [data, stride, kind, size] = column;
  if (kind == 'f' && (size == 8 || size == 4 || size == 2))
    return size == 8 ? Type::f64 : (size == 4 ? Type::f32 : Type::f16);
  if (kind == 'b' && size == 1) return Type::boolean;
  require((kind == 'i' || kind == 'u') && (size == 1 || size == 2 || size == 4 || size == 8),
          "a column has no such kind and size");
  return integer_type(kind == 'i', size);
}

Points points_from(const fitline_points* given) {
  require(given != nullptr && (given->dims == 2 || given->dims == 3),
          "points must have 2 or 3 coordinates");
  const auto view = [](const fitline_column& from, Column& to) {
    to.data = static_cast<const std::byte*>(from.data);
    to.stride = from.stride;
    if (to) to.type = type_from(from);
  };
  Points points;
  for (int j = 0; j < given->dims; ++j) view(given->coordinates[j], points.coordinates[j]);
  view(given->weights, points.weights);
  points.dims = given->dims;
  points.rows = given->rows;
  points.nan_policy = given->omit != 0 ? NanPolicy::omit : NanPolicy::propagate;
  return points;
}

template <class T>
T& checked(T* pointer) {
  require(pointer != nullptr, "an argument is null");
  return *pointer;
}

// For solve() -> Result.
template <class Solve>
int solve_into(fitline_result* out, const Solve& solve) noexcept {
  using Fit = decltype(solve());  // made in place, as a copy would be slower
  return guarded([&] { return static_cast<int>((new (&checked(out)) Fit(solve()))->status()); });
}

// By name, because `Figure` may be renumbered. Those that are records have no place here.
Figure figure_named(std::string_view name) {
  using enum Figure;
  static constexpr std::array kFields = {
      direction, point,     slope,           intercept, status,       count,
      rms,       spread,    centroid,        linearity, slope_stderr, intercept_stderr,
      r,         r_squared, residual_std,    rss,       dof,          covariance,
      axes,      q,         direction_stderr};
  static constexpr auto kNames = [] {
    std::array<std::string_view, kFields.size()> names;
    std::ranges::transform(kFields, names.begin(), name_of<Figure>);
    return names;
  }();
  for (std::size_t i = 0; i < kFields.size(); ++i) {
    if (kNames[i] == name) return kFields[i];
  }
  throw std::invalid_argument("the C interface has no field " + std::string(name));
}

int get_field(const fitline_result* result, const char* name, double* out, int room) noexcept {
  return guarded([&] {
    const Result& fit = from_c(checked(result));
    require(fit.form().dims == 2 || fit.form().dims == 3, "this result holds no fit");
    const Figure figure = figure_named(&checked(name));
    const int size = figure_shape(figure, fit.form()).size();
    require(out != nullptr && size <= room, "out has too little room for the field");
    if (const std::optional<int> column = stored_column(figure, fit.form())) {
      const double* values = &fit.record()[*column];
      for (int j = 0; j < size; ++j) out[j] = values[j];
    } else {
      compute(figure, fit.view(), std::span(out, size));
    }
    return size;
  });
}

int add_moments(fitline_moments* moments, const Moments& more) {
  checked(moments).add(more);
  return FITLINE_OK;
}

constexpr fitline_api kApi = {
    .version = FITLINE_API_VERSION,
    .error = []() -> const char* { return last_error.data(); },
    .fit =
        [](const fitline_points* points, fitline_result* line) {
          return solve_into(line,
                            [&] { return fit(points_from(points), {.execution = kOnThisThread}); });
        },
    .regress =
        [](const fitline_points* xy, fitline_result* regression) {
          return solve_into(regression,
                            [&] { return regress(points_from(xy), {.execution = kOnThisThread}); });
        },
    .get = get_field,
    .moments_new = [] { return new (std::nothrow) fitline_moments(); },
    .moments_free = [](fitline_moments* moments) { delete moments; },
    .moments_update =
        [](fitline_moments* moments, const fitline_points* points) {
          return guarded(
              [&] { return add_moments(moments, Moments(points_from(points), kOnThisThread)); });
        },
    .moments_add =
        [](fitline_moments* moments, const fitline_moments* other) {
          return guarded([&] { return add_moments(moments, checked(other).copy()); });
        },
    .moments_count = [](const fitline_moments* moments) -> std::int64_t {
      if (moments == nullptr) return 0;
      const std::scoped_lock lock(moments->mutex);
      return moments->sum.count();
    },
    .moments_dims =
        [](const fitline_moments* moments) {
          if (moments == nullptr) return 0;
          const std::scoped_lock lock(moments->mutex);
          return moments->sum.dims();
        },
    .moments_centroid =
        [](const fitline_moments* moments, double* out) {
          return guarded([&] {
            const Moments sum = checked(moments).copy();
            std::copy_n(sum.centroid().begin(), sum.dims(), &checked(out));
            return sum.dims();
          });
        },
    .moments_fit =
        [](const fitline_moments* moments, fitline_result* line) {
          return solve_into(line, [&] { return checked(moments).copy().fit(); });
        },
    .moments_regress =
        [](const fitline_moments* moments, fitline_result* regression) {
          return solve_into(regression, [&] { return checked(moments).copy().regress(); });
        },
};

}  // namespace
}  // namespace fitline

const fitline_api* fitline_get_api() { return &fitline::kApi; }
