// Groups whose rows are interleaved. Each chunk of rows is sorted and measured while it is in
// cache, and the chunks' moments are merged group by group. Many groups are first put in buckets of
// a few.
#include <numeric>

#include "platform/fold.hpp"
#include "selections/batcher.hpp"
#include "selections/buckets.hpp"
#include "selections/routes.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
using GroupMoments = std::vector<Moments<double, D>>;

template <int D>
class Collector final : public Sink<D> {
 public:
  explicit Collector(GroupMoments<D>& groups) : groups_(groups) {}

  void take(const Moments<double, D>& moments, Index fit) const override { groups_[fit] = moments; }
  void take(const Moments<Pack, D>& moments, const Places& places) const override {
    for (int lane = 0; lane < places.count; ++lane)
      zip_moments(groups_[places.fit(lane)], moments,
                  [=](double& own, Pack all) { own = to_lanes(all)[lane]; });
  }

 private:
  GroupMoments<D>& groups_;
};

// From a label to the position of its key, of which there are at most kMostSlots. Any other label
// gets the position after the last.
struct Grouping {
  explicit Grouping(const Labels& by)
      : labels(by.labels),
        low(static_cast<std::uint64_t>(by.keys.front())),
        groups(static_cast<std::uint16_t>(by.keys.size())),
        table(static_cast<std::uint64_t>(by.keys.back()) - low + 2, groups) {
    for (std::uint16_t group = 0; group < groups; ++group)
      table[static_cast<std::uint64_t>(by.keys[group]) - low] = group;
  }

  Column labels;
  std::uint64_t low;
  std::uint16_t groups;
  std::vector<std::uint16_t> table;
};

// A counting sort of one chunk.
struct ChunkOrder {
  std::array<std::uint16_t, kChunkRows> owners;
  std::array<Index, kChunkRows> rows;
  std::array<std::uint32_t, kMostSlots + 1> ends;

  void sort(const Grouping& by, Index first, Index count) {
    std::fill_n(ends.begin(), by.groups + 1, 0);
    with_labels(by.labels, [&](const auto label) {
      const std::span table(by.table);
      const std::uint64_t low = by.low;
      for (Index i = 0; i < count; ++i) {
        const std::uint64_t above = static_cast<std::uint64_t>(+label(first + i)) - low;
        ++ends[owners[i] = table[std::min<std::uint64_t>(above, table.size() - 1)]];
      }
    });
    std::exclusive_scan(ends.begin(), ends.begin() + by.groups + 1, ends.begin(), 0U);
    for (Index i = 0; i < count; ++i) rows[ends[owners[i]]++] = first + i;
  }
};

template <int D>
GroupMoments<D> measure_chunk(const Job& job, const Grouping& by, Index first, Index count) {
  const auto order = make_scratch<ChunkOrder>();
  order->sort(by, first, count);
  const Column index = Column::of(order->rows.data());
  GroupMoments<D> groups(by.groups, Moments<double, D>::empty());
  const Collector<D> collector(groups);
  Batcher<D> batcher(job, collector);
  for (Index fit = 0, start = 0; fit < by.groups; start = order->ends[fit++]) {
    if (order->ends[fit] > start)
      batcher.add(fit, Rows{0, start, order->ends[fit] - start, &index});
  }
  batcher.finish();
  return groups;
}

template <int D>
void merge_groups(GroupMoments<D>& into, const GroupMoments<D>& other) {
  for (std::size_t fit = 0; fit < into.size(); ++fit) merge(into[fit], other[fit]);
}

// Halving keeps the rounding at log n, and the memory at log n chunks.
template <int D>
GroupMoments<D> measure_rows(const Job& job, const Grouping& by, Index first, Index count) {
  job.team.checkpoint();
  if (count <= kChunkRows) return measure_chunk<D>(job, by, first, count);
  const Index half = ceil_div(count, 2 * kChunkRows) * kChunkRows;
  GroupMoments<D> groups = measure_rows<D>(job, by, first, half);
  merge_groups(groups, measure_rows<D>(job, by, first + half, count - half));
  return groups;
}

template <int D>
void hand_over(const Job& job, const GroupMoments<D>& groups, Index fit, const Sink<D>& sink) {
  Batcher<D> batcher(job, sink);
  for (const Moments<double, D>& moments : groups) batcher.add(fit++, moments);
  batcher.finish();
}

template <int D>
void measure_buckets(const Job& job, const Labels& by, const Sink<D>& sink) {
  const Buckets buckets(job.source, by, job.team);
  const Job copy{buckets.source(), job.plan, job.team};
  job.team.run(buckets.size(), 8.0 * static_cast<double>(job.source.rows), [&](Index bucket) {
    const Index first_fit = buckets.first_fit(bucket);
    std::vector<Index> keys(by.keys.begin() + first_fit,
                            by.keys.begin() + buckets.first_fit(bucket + 1));
    if (keys.empty()) return;
    for (Index& key : keys) key = buckets.slot_of(key);
    const Index first = buckets.start(bucket);
    hand_over(job,
              measure_rows<D>(copy, Grouping({buckets.slots(), keys}), first,
                              buckets.start(bucket + 1) - first),
              first_fit, sink);
  });
}

}  // namespace

template <int D>
void measure_interleaved(const Job& job, const Sink<D>& sink) {
  const Labels& by = *job.plan.labels;
  const Index rows = job.source.rows;
  if (by.keys.empty()) return;
  if (std::ssize(by.keys) <= kMostSlots) {
    const Grouping grouping(by);
    constexpr Index kMostTasks = 64;
    const auto of_part = [&](Index first, Index count) {
      return measure_rows<D>(job, grouping, first, count);
    };
    return hand_over(job, fold_chunks(rows, job.team, 8, of_part, merge_groups<D>, kMostTasks), 0,
                     sink);
  }
  try {
    measure_buckets(job, by, sink);
  } catch (const std::invalid_argument&) {  // it names a row of the copy
    with_labels(by.labels, [&](const auto label) {
      const auto above_first = [&](Index key) {
        return static_cast<std::uint64_t>(key) - by.keys.front();
      };
      for (Index row = 0; row < rows; ++row) {
        if (std::ranges::binary_search(by.keys, above_first(static_cast<Index>(+label(row))), {},
                                       above_first))
          refuse_bad_rows(job.source, {0, row, 1});
      }
    });
    throw;
  }
}

template void measure_interleaved<2>(const Job&, const Sink<2>&);
template void measure_interleaved<3>(const Job&, const Sink<3>&);

}  // namespace fitline::FITLINE_ISA
