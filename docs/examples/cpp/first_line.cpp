// Fits a line to points at map coordinates, and then a regression to each half of a table.
#include <cstdio>
#include <fitline/fitline.hpp>

int main() {
  std::vector<double> xyz;
  for (int i = 0; i < 1000; ++i)
    xyz.insert(xyz.end(), {612'344 + 0.02 * i, 5'432'108 + 0.03 * i, 249 + 0.06 * i});

  const fitline::Line line = fitline::fit(fitline::Points::interleaved(xyz.data(), 1000, 3));
  if (line.status() != fitline::Status::ok) return 1;
  const auto [dx, dy, dz] = line.direction();
  std::printf("direction %.6f %.6f %.6f\n", dx, dy, dz);

  const std::vector<int> x = {0, 1, 2, 0, 1, 2};
  const std::vector<float> y = {1, 3.5, 5, 9, 8, 6};
  const std::vector<fitline::Index> offsets = {0, 3, 6};
  const auto fits =
      fitline::regress_many(fitline::Points::columns(x, y), fitline::Segments{offsets});
  for (fitline::Index i = 0; i < fits.size(); ++i)
    std::printf("slope %.3f +- %.3f\n", fits[i].slope(), fits[i].slope_stderr());
}
