// Data that determines no line gives a status. A call that is wrong in itself throws.
#include "checks.hpp"

namespace checks {
namespace {

using namespace fitline;

template <class Error = std::invalid_argument, class Call>
void expect_refusal(const char* what, const Call& call) {
  try {
    call();
    expect(false, what);
  } catch (const Error& error) {
    expect(std::strstr(error.what(), what) != nullptr, what);
  }
}

struct Impatient final : Observer {
  void on_long_call() override {}
  void poll() override { throw std::runtime_error("enough"); }
};

}  // namespace

void refusals() {
  const std::vector<double> rising = {0, 1, 2, 3};
  const std::vector<double> level = {5, 5, 5, 5};
  const std::vector<double> gappy = {0, 1, NAN, 3};
  const Points points = Points::columns(rising, level);

  expect(fit(Points::columns(level, level)).status() == Status::coincident, "coincident");
  expect(regress(Points::columns(level, rising)).status() == Status::vertical, "vertical");
  expect(fit(Points::interleaved(rising.data(), 0, 3)).status() == Status::too_few, "no points");

  Points flawed = Points::columns(rising, gappy);
  expect_refusal("row 2", [&] { return fit(flawed); });
  flawed.nan_policy = NanPolicy::omit;
  expect(fit(flawed).count() == 3, "omit");
  flawed.nan_policy = NanPolicy::propagate;
  expect(fit(flawed).status() == Status::nonfinite, "propagate");

  const std::array<Index, 2> too_far = {0, 5};
  const std::array<int, 2> stray = {0, 5};  // 4 would be padding
  expect_refusal("same length", [&] { return Points::columns(rising, std::array{1.0}); });
  expect_refusal("2 or 3", [&] { return fit(Points::columns(rising)); });
  expect_refusal("has no data", [&] { return york(points, {}); });
  expect_refusal("offsets", [&] { return fit_many(points, Segments{too_far}); });
  expect_refusal("out of range",
                 [&] { return fit_many(points, Lists{Column::of(stray.data()), 2, 1}); });
  expect_refusal("window", [&] { return fit_many(points, Rolling{0}); });
  expect_refusal("through", [&] { return fit(points, {.through = PerFit(0, 0, 0)}); });
  expect_refusal("threshold", [&] { return ransac(points, {}); });
  expect_refusal("no such fit", [&] { return fit_many(points, Sets())[1]; });
  expect_refusal("empty", [&] { return Moments().fit(); });
  expect_refusal("saved moments", [&] { return Moments::restore(2, {{1, 2, 3}}, false); });
  expect_refusal<NoMeaning>("saddle", [&] { return regress(points).saddle(); });
  expect_refusal<NoMeaning>("slope", [&] { return fit_many(points, Sets()).all(Figure::slope); });

  Impatient observer;
  Points endless = points;
  endless.coordinates[0].stride = endless.coordinates[1].stride = 0;
  endless.rows = Index{1} << 46;
  expect_refusal<std::runtime_error>("enough",
                                     [&] { return fit(endless, {.execution = {4, &observer}}); });
}

}  // namespace checks
