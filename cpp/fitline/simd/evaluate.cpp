// The per-point methods of the results. Each is an affine map of the point's offset from the line's
// own point, so that none loses digits far from the origin.
#include <mutex>

#include "fitline/simd/block.hpp"
#include "fitline/simd/eigen.hpp"
#include "fitline/simd/entry_points.hpp"
#include "fitline/simd/moments.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// value * multiplier / divisor, keeping the low part.
Split convert(Split value, double multiplier, double divisor) {
  const double product = value.high * multiplier;
  const double rest = std::fma(value.high, multiplier, -product) + value.low * multiplier;
  const double high = product / divisor;
  return {high, (std::fma(-high, divisor, product) + rest) / divisor};
}

// One fit's answer to the query Q.
template <Query Q, int D>
class Map {
 public:
  static constexpr int kIn = query_inputs(Q, D);
  static constexpr int kOut = Q == Query::endpoints ? 1 : query_outputs(Q, D);

  FITLINE_INLINE Map(const Evaluation& e, const std::byte* record) {
    const auto column = [&](int i) { return Decoder<double>::raw(record + i * e.column_stride); };
    if constexpr (Q >= Query::offset) {
      using Columns = RegressionColumns;
      Split x = {column(Columns::kAnchorX), column(Columns::kAnchorXLow)};
      if (e.point_tick != e.fit_tick) x = convert(x, e.fit_tick, e.point_tick);
      high_ = {x.high, column(Columns::kAnchorY)};
      low_ = {x.low, e.columns > Columns::kAnchorYLow ? column(Columns::kAnchorYLow) : 0};
      axis_ = {(Q == Query::offset ? 1 : column(Columns::kSlope)) * (e.point_tick / e.per), 0};
    } else {
      constexpr LineColumns kColumns(D);
      const int point = e.columns > kColumns.point ? kColumns.point : kColumns.centroid;
      for (int j = 0; j < D; ++j) {
        high_[j] = column(point + j);
        axis_[j] = column(kColumns.direction + j);
      }
    }
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE Vec<V, kOut> operator()(Vec<V, kIn> d,
                                                       const Vec<V, kIn>& low) const {
    if constexpr (Q == Query::at) {
      return at(d[0]);
    } else {
      for (int j = 0; j < kIn; ++j) d[j] = (d[j] - V(high_[j])) + (low[j] - V(low_[j]));
      Vec<V, D> axis;
      for (int j = 0; j < D; ++j) axis[j] = axis_[j];
      if constexpr (Q == Query::offset) {
        return {d[0] * axis[0]};
      } else if constexpr (Q == Query::predict) {
        return {mul_add(d[0], axis[0], V(low_[1])) + V(high_[1])};
      } else if constexpr (Q == Query::residual) {
        return {mul_sub(d[0], axis[0], d[1])};
      } else if constexpr (Q == Query::project) {
        return at(dot(d, axis));
      } else if constexpr (Q != Query::distance) {
        return {dot(d, axis)};
      } else if constexpr (D == 2) {
        return {abs(mul_sub(d[1], axis[0], d[0] * axis[1]))};
      } else {
        Vec<V, 3> off = cross(d, axis);
        const V unit = normalise(off);
        return {sqrt(dot(off, off)) * unit};
      }
    }
  }

  template <class V>
  [[nodiscard]] FITLINE_INLINE Vec<V, D> at(V t) const {
    Vec<V, D> point;
    for (int j = 0; j < D; ++j) point[j] = mul_add(t, V(axis_[j]), V(high_[j]));
    return point;
  }

 private:
  Vec<double, D> high_;
  Vec<double, D> low_ = {};
  Vec<double, D> axis_;
};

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
  using Line = Map<Q, D>;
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
  if constexpr (Q < Query::offset) {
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
    case offset:
      return run<offset>(evaluation, team);
    case predict:
      return run<predict>(evaluation, team);
    case residual:
      return run<residual>(evaluation, team);
  }
}

}  // namespace fitline::FITLINE_ISA
