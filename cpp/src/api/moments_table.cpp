#include "api/fitting.hpp"
#include "fitline/moments.hpp"
#include "input/checks.hpp"
#include "kernels/stretches.hpp"
#include "moments/saved_layout.hpp"

namespace fitline {
namespace {

// For each row of a sum, the row of the table that goes there, or -1.
std::vector<Index> sources_of(const MomentsTable& table, std::span<const Index> places,
                              Index size) {
  require(places.empty() ? table.size() == size || table.size() == 0
                         : std::ssize(places) == table.size(),
          "there must be a place for each row of a table");
  std::vector<Index> sources(size, -1);
  for (Index row = 0; row < table.size(); ++row) {
    const Index place = places.empty() ? row : places[row];
    require(place >= 0 && place < size && sources[place] < 0,
            "the places must be distinct rows of the sum");
    sources[place] = row;
  }
  return sources;
}

Index total_count(const MomentsTable& table) {
  Index total = 0;
  for (Index row = 0; row < table.size(); ++row)
    total += std::min<Index>(table.count(row), 1 << 30);
  return total;
}

}  // namespace

int MomentsTable::width(int dims) {
  require(dims == 2 || dims == 3, "points must have 2 or 3 coordinates");
  return SavedColumns(dims).end;
}

MomentsTable::MomentsTable(int dims, std::span<const double> rows, bool weighted)
    : MomentsTable(dims, rows.data(), std::ssize(rows) / width(dims), weighted) {
  const SavedColumns columns(dims);
  bool sound = size_ * columns.end == std::ssize(rows);
  for (Index set = 0; sound && set < size_; ++set) {
    sound = is_sound(rows.subspan(set * columns.end, columns.end), dims) &&
            std::equal(rows_ + columns.origin, rows_ + columns.end, row(set) + columns.origin);
  }
  require(sound, "the saved moments are not ones that were written");
}

MomentsTable MomentsTable::measure(const Points& points, const Selection& by, std::span<double> out,
                                   const Execution& execution) {
  Fitting fitting(points, by, std::nullopt);
  const Index size = fitting.plan().fits;
  require(std::ssize(out) / width(points.dims) == size, "out must have a row for each set");
  fitting.work(execution, 1, [&](const Job& job) { kernels().measure_and_save(job, out.data()); });
  return {points.dims, out.data(), size, has_weights(points)};
}

MomentsTable MomentsTable::sum(const MomentsTable& a, std::span<const Index> places_a,
                               const MomentsTable& b, std::span<const Index> places_b,
                               std::span<double> out, const Execution& execution) {
  require(a.dims_ == b.dims_, "the moments are of points with different numbers of coordinates");
  const SavedColumns columns(a.dims_);
  const Index size = std::ssize(out) / columns.end;
  const std::vector<Index> from_a = sources_of(a, places_a, size);
  const std::vector<Index> from_b = sources_of(b, places_b, size);

  // Every row takes the origins of the larger table.
  const MomentsTable& larger = total_count(a) >= total_count(b) && a.size_ > 0 ? a : b;
  std::vector<double> empty(columns.end);
  std::fill(&empty[columns.unit], &empty[columns.origin], 1);
  if (larger.size_ > 0) std::copy_n(larger.rows_ + columns.origin, a.dims_, &empty[columns.origin]);

  Team team(execution, 100.0 * static_cast<double>(size));
  for_each_stretch(1, size, 4096, 100, team, [&](const Rows& rows, Index) {
    for (Index i = rows.first; i < rows.first + rows.count; ++i) {
      kernels().merge_saved(a.dims_, from_a[i] < 0 ? empty.data() : a.row(from_a[i]),
                            from_b[i] < 0 ? empty.data() : b.row(from_b[i]), &empty[columns.origin],
                            &out[i * columns.end]);
    }
  });
  return {a.dims_, out.data(), size, a.weighted_ || b.weighted_};
}

const double* MomentsTable::row(Index set) const {
  require(set >= 0 && set < size_, "there is no such set");
  return rows_ + set * SavedColumns(dims_).end;
}

Index MomentsTable::count(Index set) const {
  const SavedColumns columns(dims_);
  return static_cast<Index>(row(set)[columns.count] + row(set)[columns.flaws]);
}

Vector MomentsTable::centroid(Index set, const TimeScale& scale) const {
  return saved_centroid(row(set), dims_, scale);
}

Many<Line> MomentsTable::fit(const LineOptions& options) const {
  Fitting fitting(without_rows(dims_, {&size_, 1}), Sets(), options.through, rows_);
  return Many<Line>(fit_lines(fitting, options));
}

Many<Regression> MomentsTable::regress(const RegressionOptions& options) const {
  Fitting fitting(without_rows(dims_, {&size_, 1}), Sets(), options.through, rows_);
  return Many<Regression>(fit_regressions(fitting, options, weighted_));
}

}  // namespace fitline
