// Lines with errors, crossings, meetings and searches, on points whose answers are known exactly.
#include "checks.hpp"

namespace checks {

void geometry() {
  using namespace fitline;
  // Four planes at z = 0 to 3. The residuals in x are ±1/4, and do not turn the line.
  constexpr Index kTracks = 20'000;
  std::vector<double> hits;
  std::vector<double> sigma;
  for (Index row = 0; row < 4 * kTracks; ++row) {
    const auto z = static_cast<double>(row % 4);
    const auto slope = static_cast<double>(row / 4 % 4);
    hits.insert(hits.end(), {5 + slope * z + (z == 0 || z == 3 ? 0.25 : -0.25), 7 - z, z});
    sigma.insert(sigma.end(), {0.5, 0.25, 0});
  }
  const std::vector<Index> offsets = [] {
    std::vector<Index> steps;
    for (Index i = 0; i <= kTracks; ++i) steps.push_back(4 * i);
    return steps;
  }();
  const Points points = Points::interleaved(hits.data(), 4 * kTracks, 3);
  const LineErrors errors{.sigma = Points::interleaved(sigma.data(), 4 * kTracks, 3).coordinates};
  const auto tracks = on_any_workers("fit_with_errors", [&](Execution execution) {
    return fit_with_errors_many(points, errors, Segments{offsets}, {.execution = execution});
  });
  expect_near(tracks[2].chi2(), 1, 16 * kEpsilon, "chi2");
  expect(tracks[2].dof() == 4 && tracks[2].covariance().size() == 36, "dof and covariance");

  // The variance at z = 0 is sigma² (1/4 + 1.5² / 5).
  const Meeting crossing = tracks[2].crossing({0, 0, 0}, {0, 0, 1});
  expect_near(crossing.point()[0], 5, 32 * kEpsilon, "crossing");
  expect_near(crossing.covariance()[0][0], 0.175, 16 * kEpsilon, "a crossing's covariance");
  expect(tracks[0].crossing({5, 0, 0}, {1, 0, 0}).status() == Status::parallel, "parallel");

  const RecordsView all = tracks.view();
  const auto vertices = on_any_workers("meet", [&](Execution execution) {
    return meet_many({&all, 1}, Segments{std::span(offsets).first(kTracks / 4 + 1)}, execution);
  });
  expect_near(vertices[9].point()[1], 7, 1e-13, "meet");
  expect_near(meet(tracks).point()[0], 5, 1e-11, "one long meeting");

  // The sides of a square, without its corners.
  std::vector<int> square;
  for (int side = 0; side < 4; ++side) {
    for (int t = -19; t < 20; ++t) {
      const int sign = side < 2 ? 1 : -1;
      square.insert(square.end(),
                    {sign * (side % 2 == 0 ? t : 20), sign * (side % 2 == 0 ? -20 : t)});
    }
  }
  const Points ring = Points::interleaved(square.data(), 156, 2);
  std::vector<Index> labels(156);
  const FoundLines sides = split_lines(ring, {.threshold = 0.1, .closed = true}, labels);
  expect(sides.size() == 4 && labels[77] == 1 && labels[78] == 2 && sides.ends[0] == -19,
         "split_lines");
  const FoundLines upright =
      find_lines(ring, {.threshold = 0.1, .cone = Cone{{0, 1}, 0.1}}, labels);
  expect(upright.size() == 2 && labels[0] == -1 && upright[1].count() == 39, "find_lines");

  const Line wall = Line::along({0, 2}, {-1, 0});
  expect(wall.polar().rho == 2, "polar");
  expect(wall.intersection(Line::along({3, 0}, {0, 1})).point() == Vector{3, 2, 0}, "intersection");
  const std::array<double, 2> above = {0, 5};
  expect(wall.signed_distance(Points::interleaved(above.data(), 1, 2))[0] == -3, "signed_distance");
}

}  // namespace checks
