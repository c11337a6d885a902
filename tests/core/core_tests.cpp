// The core without Python, for ThreadSanitizer and for other processors. Every threaded route runs
// on points whose line is known, with one worker and with several.
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>

#include "kernels/kernels.hpp"
#include "selections/labels.hpp"
#include "selections/orient.hpp"

namespace {

using namespace fitline;

constexpr Index kRows = 600'000;
constexpr std::array<double, 3> kDirection = {2.0 / 7, 3.0 / 7, 6.0 / 7};
constexpr std::array<const char*, 5> kNames = {"x", "y", "z", "sx", "sy"};
constexpr double kNoise = 1e-7;

int passed = 0;
int failed = 0;

void expect(bool holds, const char* what) {
  ++(holds ? passed : failed);
  if (!holds) std::printf("FAILED: %s\n", what);
}

Column column(const double* values, Index stride) {
  return {reinterpret_cast<const std::byte*>(values), stride * 8};
}

Source source_of(const std::vector<double>& points, int width, Index rows = kRows) {
  Source source;
  for (int j = 0; j < width; ++j) source.values[j] = column(&points[j], 3);
  source.width = width;
  source.rows = rows;
  source.names = kNames;
  return source;
}

// The first figure (a direction's x, or a slope) of the last fit must be `expected`.
void check(const char* what, const Source& source, const Selection& selection, int columns,
           double expected, const std::function<void(const Job&)>& run) {
  const auto records = [&](int workers) {
    std::vector<double> table(selection.fits * columns);
    Team team(workers);
    run({source, selection, nullptr, {table.data(), 1, selection.fits, columns}, team});
    return table;
  };
  const std::vector<double> alone = records(1);
  const std::vector<double> shared = records(4);
  expect(std::memcmp(alone.data(), shared.data(), alone.size() * sizeof(double)) == 0, what);
  expect(std::abs(alone[2 * selection.fits - 1] - expected) < 1e-4, what);
}

void check_selections(const std::vector<double>& points) {
  using enum Selection::Kind;
  const auto lines = [&](const char* what, Index rows, const Selection& selection) {
    check(what, source_of(points, 3, rows), selection, 13, kDirection[0], kernels().fit_lines);
  };
  std::vector<Index> offsets = {0};
  for (Index end = 5; end < 50'000; end += 3 + end % 97) offsets.push_back(end);
  offsets.push_back(kRows);
  lines("one set", kRows, {.length = kRows});
  lines("segments", kRows, {segments, std::ssize(offsets) - 1, 0, offsets.data()});
  lines("short windows", 50'000, {windows, 50'000, 20});
  lines("long windows", 200'000, {windows, 200'000, 5000});
  lines("nearest", 60'000, {nearest, 60'000, 300});
  lines("within", 60'000, {.kind = within, .fits = 60'000, .radius = 0.01});
}

void check_solvers(const std::vector<double>& points) {
  const Kernels& core = kernels();
  const Selection whole{.length = kRows};
  check("jackknife", source_of(points, 2), whole, RegressionColumns::kFull, 1.5,
        [&](const Job& job) {
          core.regress(job, {.method = Method::orthogonal, .jackknife = true});
        });

  const std::array<double, 3> errors = {1, 2, 0.5};
  Source with_errors = source_of(points, 2);
  for (const double& error : errors) with_errors.values[with_errors.width++] = column(&error, 0);
  check("york", with_errors, whole, RegressionColumns::kFull, 1.5,
        [&](const Job& job) { core.york(job, 1); });

  std::vector<double> spoiled = points;
  for (Index i = 0; i < kRows; i += 4) spoiled[3 * i] += 5;
  std::vector<double> weights(kRows);
  check("robust", source_of(spoiled, 3), whole, 13 + kRobustColumns, kDirection[0],
        [&](const Job& job) { core.fit_robust(job, {}, weights.data()); });
  const auto inliers = std::make_unique<std::array<bool, kRows>>();
  check("ransac", source_of(spoiled, 3), whole, 13, kDirection[0],
        [&](const Job& job) { core.ransac(job, {1e-5, 0.999, 1000, 1}, inliers->data()); });
  expect(std::ranges::count(*inliers, true) == kRows / 4 * 3, "inliers");
}

// Points on an integer line, each moved across it by 2^-30: the answers are exact.
void check_accuracy() {
  std::vector<double> points;
  for (Index i = 0; i < 4000; ++i) {
    const Index step = i / 2;
    const auto t = static_cast<double>(step);
    const double side = i % 2 == 0 ? 0x1p-30 : -0x1p-30;
    points.insert(points.end(), {1e6 + 2 * t + 3 * side, 1e6 + 3 * t - 2 * side, 1e6 + 6 * t});
  }
  std::array<double, 13> record = {};
  Team team;
  kernels().fit_lines(
      {source_of(points, 3, 4000), {.length = 4000}, nullptr, {record.data(), 0, 1, 13}, team});
  for (int j = 0; j < 3; ++j)
    expect(std::abs(record[1 + j] - kDirection[j]) < 32 * kEpsilon, "direction");
  expect(std::abs(record[5] - std::sqrt(13.0) * 0x1p-30) < 8 * kEpsilon * record[4], "rms");
}

void check_per_row_work(const std::vector<double>& points) {
  Team team(4);
  std::array<double, 13> record = {};
  const Source source = source_of(points, 3);
  kernels().fit_lines({source, {.length = kRows}, nullptr, {record.data(), 0, 1, 13}, team});
  std::vector<double> out(4 * kRows);
  for (const Query query : {Query::endpoints, Query::distance}) {
    kernels().evaluate(
        {query, source, 3, column(record.data(), 0), 8, 13, nullptr, 1, 1, 1, 1, out.data()}, team);
  }
  expect(*std::ranges::max_element(out) < 10 * kNoise, "distances");

  std::vector<double> values(2 * kRows);
  kernels().eigh(source, team, values.data(), out.data());  // each point as a 2x2 matrix
  expect(std::abs(values[0] + values[1] - points[0] - points[2]) < 1e-8, "trace");

  std::vector<Index> labels(kRows);
  for (Index i = 0; i < kRows; ++i) labels[i] = i % 7;
  const Column by{reinterpret_cast<const std::byte*>(labels.data()), 8, nullptr, Type::i64};
  std::vector<std::uint32_t> order(kRows);
  expect(!find_runs(by, kRows, team), "labels out of order");
  expect(sort_rows(by, kRows, team, order.data()).value().keys.size() == 7 && order[1] == 7,
         "sorted rows");

  std::ranges::fill(out, 1.0);
  orient_by_chords(
      {source, {Selection::Kind::windows, kRows, 2}, nullptr, {out.data(), 4, 1, 4}, team});
  expect((out[5] > 0) == (points[3] > points[0]) && std::ranges::count(out, -1.0) > kRows,
         "toward");
}

}  // namespace

int main() {
  std::mt19937_64 random(0);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> points;
  for (Index i = 0; i < kRows; ++i) {
    const double t = uniform(random);
    for (const double component : kDirection)
      points.push_back(5e6 + t * component + kNoise * uniform(random));
  }
  check_accuracy();
  check_selections(points);
  check_solvers(points);
  check_per_row_work(points);
  std::printf("%s: %d passed, %d failed\n", kernels().name, passed, failed);
  return failed == 0 ? 0 : 1;
}
