#include "fitline/finding.hpp"

#include <numeric>

#include "api/toward.hpp"
#include "input/checks.hpp"
#include "selections/sharing.hpp"
#include "solvers/layouts.hpp"

namespace fitline {
namespace {

FoundLines collect(const Form& form, const Finds& finds, const Orientation& orientation) {
  Index total = 0;
  for (const std::vector<Find>& set : finds) total += std::ssize(set);
  FoundLines lines(Records(form, total, Records::Order::by_fit));
  lines.sets.reserve(total);
  lines.ends.reserve(total * 2 * form.dims);
  for (Index set = 0; set < std::ssize(finds); ++set) {
    for (const Find& find : finds[set]) {
      const Index line = std::ssize(lines.sets);
      double* record = lines.data() + line * lines.fit_stride();
      std::copy_n(find.record.begin(), lines.fit_stride(), record);
      orientation.apply(lines, line, set, find.chord);
      double run = 0;
      for (int j = 0; j < form.dims; ++j)
        run += (find.ends[1][j] - find.ends[0][j]) * record[LineColumns(form.dims).direction + j];
      for (const bool second : {run < 0, !(run < 0)})
        std::copy_n(find.ends[second ? 1 : 0].begin(), form.dims, std::back_inserter(lines.ends));
      lines.sets.push_back(set);
    }
  }
  return lines;
}

// Turns each set's own numbers into positions among all the lines.
void renumber(const Job& job, const Finds& finds, Index* labels) {
  std::vector<Index> before(finds.size());
  std::transform_exclusive_scan(finds.begin(), finds.end(), before.begin(), Index{0}, std::plus(),
                                [](const auto& set) { return std::ssize(set); });
  for_each_set(job.plan, job.team, 1, [&](Index set, const Rows& rows) {
    Index* own = labels + rows.set * job.source.rows;
    const auto move = [by = before[set]](Index& label) { label += label >= 0 ? by : 0; };
    if (rows.index == nullptr) {
      std::ranges::for_each(std::span(own + rows.first, rows.count), move);
    } else {
      for (Index i = 0; i < rows.count; ++i) move(own[row_number(job.source, rows, i)]);
    }
  });
}

// For run(job, finds, labels).
template <class Run>
FoundLines search_sets(const Points& points, std::span<Index> labels, const Selection& by,
                       const LineOptions& options, double effort, const Run& run) {
  require(std::holds_alternative<Sets>(by) || std::holds_alternative<Segments>(by),
          "each row gets one label, so the search takes only whole sets and segments");
  require(!options.through, "lines that are found cannot be held to a point");
  Fitting fitting(points, by, std::nullopt);
  const Orientation orientation(options, fitting);
  require(std::ssize(labels) == fitting.source().sets * points.rows,
          "there must be a label for each row");
  Finds finds(fitting.plan().fits);
  fitting.work(options.execution, effort, [&](const Job& job) {
    std::ranges::fill(labels, -1);
    run(job, finds, labels.data());
    if (finds.size() > 1) renumber(job, finds, labels.data());
  });
  return collect(fitting.form(Kind::line), finds, orientation);
}

}  // namespace

FoundLines find_lines(const Points& points, const FindOptions& search, std::span<Index> labels,
                      const Selection& by, const LineOptions& options) {
  require(is_positive(search.threshold), "threshold must be positive and finite");
  require(search.max_gap > 0, "max_gap must be positive");
  require(search.min_count == 0 || search.min_count >= 2, "min_count must be at least 2, or 0");
  require(search.max_lines >= 0, "max_lines must not be negative");
  check_cone(search.cone, points.dims);
  return search_sets(points, labels, by, options, 1000,
                     [&](const Job& job, Finds& finds, Index* out) {
                       kernels().find_lines(job, search, finds, out);
                     });
}

FoundLines split_lines(const Points& points, const SplitOptions& split, std::span<Index> labels,
                       const Selection& by, const LineOptions& options) {
  require(is_positive(split.threshold), "threshold must be positive and finite");
  require(split.max_gap > 0, "max_gap must be positive");
  require(split.min_count >= 2, "min_count must be at least 2");
  return search_sets(points, labels, by, options, 16,
                     [&](const Job& job, Finds& finds, Index* out) {
                       kernels().split_lines(job, split, finds, out);
                     });
}

}  // namespace fitline
