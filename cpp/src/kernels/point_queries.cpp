// Runs a PointMap over the rows of a stack, or over rows that each name their fit.
#include <mutex>

#include "input/block.hpp"
#include "kernels/entry_points.hpp"
#include "figures/point_maps.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// The least and greatest finite coordinate.
template <class V>
struct Extent {
  V low = kInfinity;
  V high = -kInfinity;

  FITLINE_INLINE void add(V t) {
    const auto finite = abs(t) < V(kInfinity);
    low = select(finite, min(low, t), low);
    high = select(finite, max(high, t), high);
  }
};

template <Query Q, int D>
class Evaluator {
 public:
  Evaluator(const Evaluation& e, Team& team) : e_(e), source_(e.points), team_(team) {}

  void run() {
    const Index rows = source_.rows;
    const Index total = source_.sets() * rows;
    if constexpr (Q == Query::endpoints)
      extents_.resize(e_.owners != nullptr ? e_.fits : source_.sets());
    // Rows of one group may fall to any task, so their extents are found on one thread.
    const bool shareable = Q != Query::endpoints || e_.owners == nullptr;
    constexpr Index kTaskRows = 16 * kBlockRows;
    team_.run(ceil_div(total, kTaskRows), shareable ? 4.0 * static_cast<double>(total) : 0,
              [&](Index task) {
                const Index end = std::min(total, (task + 1) * kTaskRows);
                Index done = task * kTaskRows;
                for (Index set = done / rows; done < end; set += done == (set + 1) * rows ? 1 : 0) {
                  const Rows part =
                      Rows{set, 0, rows}.part(done - set * rows, std::min(kBlockRows, end - done));
                  evaluate_block(part, done);
                  done += part.count;
                }
              });
    if constexpr (Q == Query::endpoints) store_endpoints();
  }

 private:
  using Line = PointMap<Q, D>;
  static constexpr int kIn = Line::kIn;
  static constexpr int kOut = Line::kOut;

  [[nodiscard]] FITLINE_INLINE Line line_of(Index fit) const {
    return {e_, e_.owners != nullptr ? e_.records.data + fit * e_.records.stride
                                     : source_.start(e_.records, fit)};
  }

  void evaluate_block(const Rows& rows, Index first) {
    Block<kIn> block;
    const auto use = [&](const auto& reader) {
      if (e_.owners != nullptr) {
        by_owner(block, reader, rows, first);
      } else {
        by_set(block, reader, rows, first);
      }
    };
    if (source_.masks.empty()) {
      block.read(source_, rows, use);
      return;
    }
    const Gather gather(source_, rows);
    block.fill(source_, gather);
    gather.weights(block.weight);
    for (Index i = 0; i < rows.count; ++i)
      block.high[0][i] = block.weight[i] > 0 ? block.high[0][i] : kNaN;
    use(block.reader());
  }

  template <class Reader>
  void by_set(Block<kIn>& block, const Reader& reader, const Rows& rows, Index first) {
    const Line line = line_of(rows.set);
    const bool wide = block.any_wide();
    for (int j = 0; j < kIn && wide; ++j) {
      // Past the end, the last row repeats.
      std::fill_n(&block.low[j][rows.count], kLanes,
                  block.wide[j] ? block.low[j][rows.count - 1] : 0);
    }
    double* out = e_.out;
    const Index count = rows.count;
    Extent<Pack> extent;
    for_each_pack(
        reader, count,
        [&](Index row, const Vec<Pack, kIn>& point, PackMask) __attribute__((always_inline)) {
          const auto result = line(point, wide ? block.low_parts(row) : filled<kIn>(Pack(0.0)));
          if constexpr (Q == Query::endpoints) {
            extent.add(result[0]);
          } else {
            store_interleaved(result, out + (first + row) * kOut, count - row);
          }
        });
    if constexpr (Q == Query::endpoints) {
      std::unique_lock lock(mutex_, std::defer_lock);
      if (count < source_.rows) lock.lock();
      extents_[rows.set].add(xsimd::reduce_min(extent.low));
      extents_[rows.set].add(xsimd::reduce_max(extent.high));
    }
  }

  template <class Reader>
  void by_owner(const Block<kIn>& block, const Reader& reader, const Rows& rows, Index first) {
    for (Index i = 0; i < rows.count; ++i) {
      const Index owner = e_.owners[first + i];
      Vec<double, kOut> result = filled<kOut>(kNaN);
      if (owner >= 0 && owner < e_.fits) {
        Vec<double, kIn> high;
        Vec<double, kIn> low;
        for (int j = 0; j < kIn; ++j) {
          high[j] = reader.at(i, j);
          low[j] = block.wide[j] ? block.low[j][i] : 0;
        }
        result = line_of(owner)(high, low);
        if constexpr (Q == Query::endpoints) extents_[owner].add(result[0]);
      }
      if constexpr (Q != Query::endpoints) std::ranges::copy(result, e_.out + (first + i) * kOut);
    }
  }

  void store_endpoints() const {
    for (Index fit = 0; fit < std::ssize(extents_); ++fit) {
      const auto [low, high] = extents_[fit];
      const Line line = line_of(fit);
      std::ranges::copy(line.at(low <= high ? low : kNaN), e_.out + 2 * fit * D);
      std::ranges::copy(line.at(low <= high ? high : kNaN), e_.out + (2 * fit + 1) * D);
    }
  }

  const Evaluation& e_;
  const Source& source_;
  Team& team_;
  std::vector<Extent<double>> extents_;
  std::mutex mutex_;
};

template <Query Q>
void run(const Evaluation& e, Team& team) {
  if constexpr (Q < Query::predict) {
    if (e.dims == 3) return Evaluator<Q, 3>(e, team).run();
  }
  Evaluator<Q, 2>(e, team).run();
}

}  // namespace

void evaluate(const Evaluation& evaluation, Team& team) {
  using enum Query;
  switch (evaluation.query) {
    case distance:
      return run<distance>(evaluation, team);
    case coordinate:
      return run<coordinate>(evaluation, team);
    case project:
      return run<project>(evaluation, team);
    case at:
      return run<at>(evaluation, team);
    case endpoints:
      return run<endpoints>(evaluation, team);
    case band:
      return run<band>(evaluation, team);
    case weighted_band:
      return run<weighted_band>(evaluation, team);
    case predict:
      return run<predict>(evaluation, team);
    case residual:
      return run<residual>(evaluation, team);
  }
}

}  // namespace fitline::FITLINE_ISA
