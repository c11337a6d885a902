// Runs a search for lines on each set, and fits each line that it finds to that line's rows.
#include "solvers/finding/finding.hpp"
#include "kernels/entry_points.hpp"
#include "moments/measure.hpp"
#include "selections/sharing.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
class Reporter final : public LineTaker<D> {
 public:
  Reporter(const Job& job, const Rows& rows, std::vector<Find>& finds, Index* labels)
      : job_(job), rows_(rows), finds_(finds), labels_(labels + rows.set * job.source.rows) {
    numbers_.reserve(std::min<Index>(rows.count, 512));
    finds.reserve(std::min<Index>(rows.count / 32, 8));
  }

  void take(const Cloud<D>& cloud, const TrialLine<D>& line,
            std::span<const std::uint32_t> members) override {
    const Source& source = job_.source;
    const Index label = std::ssize(finds_);
    const Index count = std::ssize(members);
    numbers_.resize(count);
    const Rows rows = rows_;
    const TrialLine<D> own = line;  // copies, which the stores below cannot change
    Vec<double, 2> extent = {kInfinity, -kInfinity};
    for (Index i = 0; i < count; ++i) {
      const Index place = cloud.place[members[i]];
      numbers_[i] = rows.index == nullptr ? rows.first + place : row_number(source, rows, place);
      labels_[numbers_[i]] = label;
      const double t = own.coordinate(cloud.point(members[i]));
      extent = {min(extent[0], t), max(extent[1], t)};
    }

    const Column index = Column::of(numbers_.data());
    const bool run = rows_.index == nullptr && numbers_.back() - numbers_.front() == count - 1;
    Find& find = add(measure<D>(
        source, {rows_.set, run ? numbers_.front() : 0, count, run ? nullptr : &index}, job_.team));
    for (int j = 0; j < D; ++j) {
      find.chord[j] = cloud.plane[j][members.back()] - cloud.plane[j][members.front()];
      for (int end = 0; end < 2; ++end) {
        const double place =
            mul_add(extent[end], line.direction[j], line.point.low[j]) + line.point.high[j];
        find.ends[end][j] =
            (place * cloud.placement.unit + cloud.placement.anchor[j]) + source.origins[j];
      }
    }
  }

  // For a set that has a NaN.
  void refuse() {
    Find& find = add(measure<D>(job_.source, rows_, job_.team));
    find.ends = {filled<3>(kNaN), filled<3>(kNaN)};
  }

 private:
  Find& add(const Moments<double, D>& moments) {
    Find& find = finds_.emplace_back();
    std::ranges::copy(solve_line<D>(moments, {job_.source.any_origins()}), find.record.begin());
    return find;
  }

  const Job& job_;
  Rows rows_;
  std::vector<Find>& finds_;
  Index* labels_;
  std::vector<Index> numbers_;
};

// For search(cloud, team, taker).
template <int D, class Search>
void search_each(const Job& job, double effort, Finds& finds, Index* labels, const Search& search) {
  for_each_set(job.plan, job.team, effort, [&](Index set, const Rows& rows) {
    Cloud<D> cloud = Cloud<D>::load(job.source, rows, job.team, true);
    Reporter<D> reporter(job, rows, finds[set], labels);
    if (cloud.flaws > 0) return reporter.refuse();
    if (cloud.count >= 2) search(std::move(cloud), job.team, reporter);
  });
}

template <class Search>
void search_each(const Job& job, double effort, Finds& finds, Index* labels, const Search& search) {
  job.source.dims == 2 ? search_each<2>(job, effort, finds, labels, search)
                       : search_each<3>(job, effort, finds, labels, search);
}

}  // namespace

void find_lines(const Job& job, const FindOptions& options, Finds& finds, Index* labels) {
  search_each(job, 1000, finds, labels, [&](auto cloud, Team& team, auto& taker) {
    find_in_cloud(options, std::move(cloud), team, taker);
  });
}

void split_lines(const Job& job, const SplitOptions& options, Finds& finds, Index* labels) {
  search_each(job, 50, finds, labels, [&](auto cloud, Team& team, auto& taker) {
    split_cloud(options, std::move(cloud), team, taker);
  });
}

}  // namespace fitline::FITLINE_ISA
