// Every route to a line, on points whose figures are known exactly.
#include <memory>

#include "checks.hpp"

namespace checks {
namespace {

using namespace fitline;

// Three axes at right angles, each of length 7.
constexpr Matrix kAxes = {{{2, 3, 6}, {3, -6, 2}, {6, 2, -3}}};
constexpr Vector kBase = {612'344, 5'432'108, 249};
constexpr double kWidth = 0x1p-12;
constexpr double kDepth = 0x1p-14;
constexpr Index kSteps = 150'000;
constexpr Index kCorners = 4;

Vector place(double along, double across = 0, double down = 0) {
  Vector point = kBase;
  for (int j = 0; j < 3; ++j)
    point[j] += along * kAxes[0][j] + across * kAxes[1][j] + down * kAxes[2][j];
  return point;
}

// At each step along the first axis, the corners of a rectangle across it. No value is rounded.
std::vector<double> beam() {
  std::vector<double> values;
  for (Index row = 0; row < kCorners * kSteps; ++row) {
    const Index step = row / kCorners;
    const Vector point = place(static_cast<double>(step), (row & 1) != 0 ? kWidth : -kWidth,
                               (row & 2) != 0 ? kDepth : -kDepth);
    values.insert(values.end(), point.begin(), point.end());
  }
  return values;
}

Points steps_of(const std::vector<double>& values, Index steps = kSteps, Index first = 0) {
  return Points::interleaved(&values[3 * kCorners * first], kCorners * steps, 3);
}

// To the promised accuracy.
void expect_beam(const Line& line, Index first, Index steps, const char* what) {
  const auto n = static_cast<double>(steps);
  const Vector spread = {7 * std::sqrt((n * n - 1) / 12), 7 * kWidth, 7 * kDepth};
  const Vector centre = place(static_cast<double>(first) + (n - 1) / 2);
  const double rounding = 8 * kEpsilon * spread[0];
  expect(line.status() == Status::ok && line.count() == kCorners * steps, what);
  for (int j = 0; j < 3; ++j) {
    expect_near(line.direction()[j], kAxes[0][j] / 7, 32 * kEpsilon, what);
    expect_near(line.centroid()[j], centre[j], 2 * kEpsilon * centre[j] + rounding, what);
    expect_near(line.spread()[j], spread[j], 1e-10 * spread[j] + rounding, what);
  }
  const double rms = std::hypot(spread[1], spread[2]);
  expect_near(line.rms(), rms, 1e-10 * rms + rounding, what);
}

void selections(const std::vector<double>& values) {
  const auto lines = [](const char* what, const Points& points, const Selection& by) {
    return on_any_workers(
        what, [&](Execution execution) { return fit_many(points, by, {.execution = execution}); });
  };
  expect_beam(lines("one set", steps_of(values), Sets())[0], 0, kSteps, "one set");

  std::vector<Index> offsets = {0};
  for (Index end = 5; end < 12'000; end += 2 + end % 29) offsets.push_back(kCorners * end);
  offsets.push_back(kCorners * kSteps);
  const Many<Line> parts = lines("segments", steps_of(values), Segments{offsets});
  for (const Index i : {Index{0}, Index{7}, parts.size() - 1})
    expect_beam(parts[i], offsets[i] / kCorners, (offsets[i + 1] - offsets[i]) / kCorners,
                "segments");

  std::vector<int> labels(kCorners * kSteps);
  for (Index row = 0; row < std::ssize(labels); ++row) labels[row] = -static_cast<int>(row / 400);
  const Groups groups = group(Column::of(labels.data()), std::ssize(labels), {4}).value();
  expect_beam(lines("labels", steps_of(values), groups.segments())[0], kSteps - 100, 100, "labels");

  for (Index row = 0; row < std::ssize(labels); ++row) labels[row] = row % kCorners == 0 ? 7 : 2;
  const Column interleaved = Column::of(labels.data());
  const std::vector<Index> keys = interleaved_keys(interleaved, std::ssize(labels), {4}).value();
  const Line edge = lines("interleaved", steps_of(values), Labels{interleaved, keys})[1];
  expect(keys == std::vector<Index>{2, 7} && edge.count() == kSteps, "interleaved");
  expect_near(edge.rms(), 0, 8 * kEpsilon * edge.spread()[0], "interleaved");
  for (int j = 0; j < 3; ++j)
    expect_near(edge.direction()[j], kAxes[0][j] / 7, 32 * kEpsilon, "interleaved");

  for (const Index steps : {5, 1250}) {
    const Many<Line> windows =
        lines("windows", steps_of(values, 50'000), Rolling{kCorners * steps});
    expect_beam(windows[windows.size() - 1], 50'000 - steps, steps, "windows");
    expect(windows[kCorners * steps - 2].status() == Status::too_few, "a window that is not full");
  }

  const Index middle = kCorners * 7000;
  expect_beam(lines("nearest", steps_of(values, 15'000), Nearest{kCorners * 21})[middle], 6990, 21,
              "nearest");
  expect_beam(lines("within", steps_of(values, 15'000), Within{7 * 60.5})[middle], 6940, 121,
              "within");

  Moments moments;
  for (Index first = 0; first < 1000; first += 10) moments += Moments(steps_of(values, 10, first));
  expect_beam(Moments::restore(moments.dims(), moments.save(), false).fit(), 0, 1000, "moments");
}

void robust_fits(std::vector<double> values) {
  const Index rows = kCorners * kSteps;
  const Index good = kSteps / 4 * 3;
  for (Index row = kCorners * good; row < rows; ++row)
    values[3 * row] += static_cast<double>(5 + row % 1000);

  const auto inliers = std::make_unique<bool[]>(rows);
  const Many<Line> found = on_any_workers("ransac", [&](Execution execution) {
    return ransac_many(steps_of(values), Sets(), {.threshold = 0.1}, {.execution = execution},
                       std::span(inliers.get(), rows));
  });
  expect_beam(found[0], 0, good, "ransac");
  expect(std::count(inliers.get(), inliers.get() + rows, true) == kCorners * good, "inliers");

  const RobustLine line = on_any_workers("robust", [&](Execution execution) {
    return fit_robust_many(steps_of(values), Sets(), {}, {.execution = execution});
  })[0];
  expect(line.count() == kCorners * good && line.angle_to(kAxes[0]) < 1e-13, "robust");
}

void geometry(const std::vector<double>& values) {
  const Points points = steps_of(values);
  const Line line =
      fit(points, {.through = PerFit(kBase[0], kBase[1], kBase[2]), .toward = PerFit(0, 0, -1)});
  expect(line.point() == kBase && line.direction()[2] < 0, "through and toward");
  expect(fit_many(points, Rolling{8}, {.toward_last = true})[99].direction()[0] > 0, "toward_last");

  const auto [nearest, farthest] = std::ranges::minmax(line.distance(points, {4}));
  for (const double distance : {nearest, farthest})
    expect_near(distance, 7 * std::hypot(kWidth, kDepth), 1e-8, "distance");
  const std::vector<double> ends = line.endpoints(points, {4});
  for (int j = 0; j < 3; ++j) {
    expect_near(ends[j], place(kSteps - 1)[j], 1e-8, "endpoints");
    expect_near(ends[3 + j], kBase[j], 1e-8, "endpoints");
  }

  const Line upright = Line::along({1, 2, 0}, {0, 0, 5});
  const auto [here, there] = upright.closest_points(Line::along({0, 0, 3}, {1, 0, 0}));
  expect(here == Vector{1, 2, 3} && there == Vector{1, 0, 3}, "closest_points");
  expect_near(upright.angle_to({0, 1, -1}, true), 3 * std::atan(1.0), 4 * kEpsilon, "angle_to");
}

void eigensystems() {
  Matrix matrix = {};
  for (int i = 0; i < 27; ++i) {
    const int axis = i / 9;
    matrix[i / 3 % 3][i % 3] += (axis + 1) * kAxes[axis][i / 3 % 3] * kAxes[axis][i % 3];
  }
  const auto [values, vectors] = eigh(matrix);
  for (int axis = 0; axis < 3; ++axis) {
    expect_near(values[axis], 49 * (axis + 1), 32 * kEpsilon * 147, "eigenvalues");
    for (int j = 0; j < 3; ++j)
      expect_near(std::abs(vectors[j][axis]), std::abs(kAxes[axis][j]) / 7, 96 * kEpsilon,
                  "eigenvectors");
  }

  constexpr Index kCopies = 100'000;
  std::vector<double> all_values(3 * kCopies);
  std::vector<double> all_vectors(9 * kCopies);
  eigh({3, Column::of(matrix[0].data(), 0), sizeof(Vector), sizeof(double), kCopies}, all_values,
       all_vectors, {4});
  expect_near(all_values.back(), 147, 32 * kEpsilon * 147, "many eigenvalues");
}

}  // namespace

void lines() {
  const std::vector<double> values = beam();
  selections(values);
  robust_fits(values);
  geometry(values);
  eigensystems();
}

}  // namespace checks
