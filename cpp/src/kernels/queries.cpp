// Runs a point map over the rows of a stack, or over rows that each name their fit.
#include <mutex>

#include "figures/point_maps.hpp"
#include "input/block.hpp"
#include "kernels/entry_points.hpp"
#include "kernels/stretches.hpp"
#include "platform/fold.hpp"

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

struct Request {
  Query query;
  const RecordsView& fits;
  const Source& source;
  const QueryOptions& options;
  Team& team;
  double* out;

  // `fit` counts the sets of the stack or, with owners, the rows of the records.
  [[nodiscard]] FITLINE_INLINE Asked about(Index fit) const {
    const auto place = [&](const Column& column) {
      return options.owners ? column.data + fit * column.stride : source.start(column, fit);
    };
    return {{fits, place(fits.first)},
            query,
            options.tick > 0 ? options.tick : fits.form.model.scale.tick,
            options.quantile ? Decoder<double>::raw(place(options.quantile)) : kNaN,
            options.replicates};
  }
};

// One and Many are the same map, over double and over Pack. With `Ends`, only the extent of each
// fit's answers is kept.
template <class One, class Many, bool Ends = false>
class Evaluator {
 public:
  explicit Evaluator(const Request& request) : request_(request), source_(request.source) {}

  void run() {
    const bool owned = request_.options.owners.has_value();
    if constexpr (Ends) extents_.resize(owned ? request_.fits.size : source_.sets);
    // Rows of one group may fall to any task, so their extents are found on one thread.
    for_each_stretch(source_.sets, source_.rows, kChunkRows, Ends && owned ? 0 : 4, request_.team,
                     [&](const Rows& rows, Index done) { evaluate(rows, done); });
    if constexpr (Ends) store_endpoints();
  }

 private:
  static constexpr int kIn = One::kIn;
  static constexpr int kOut = One::kOut;

  void evaluate(const Rows& rows, Index first) {
    const auto block = make_scratch<Block<kIn>>();
    const auto use = [&](const auto& reader) { by_set(*block, reader, rows, first); };
    if (!request_.options.owners && source_.masks.empty() && read_directly<kIn>(source_, rows, use))
      return;
    for (Index done = 0; done < rows.count; done += kBlockRows)
      evaluate_copy(*block, rows.part(done, kBlockRows), first + done);
  }

  void evaluate_copy(Block<kIn>& block, const Rows& rows, Index first) {
    const Gather gather(source_, rows);
    block.fill(source_, gather);
    if (!source_.masks.empty()) {
      gather.weights(block.weight.data());
      for (Index i = 0; i < rows.count; ++i)
        block.high[0][i] = block.weight[i] > 0 ? block.high[0][i] : kNaN;
    }
    request_.options.owners ? by_owner(block, rows, first)
                            : by_set(block, block.reader(), rows, first);
  }

  template <class Reader>
  FITLINE_NOINLINE void by_set(Block<kIn>& block, const Reader reader, const Rows& rows,
                               Index first) {
    const Many map(request_.about(rows.set));
    const bool wide = block.any_wide();
    for (int j = 0; j < kIn && wide; ++j) {
      // Past the end, the last row repeats.
      std::fill_n(&block.low[j][rows.count], kLanes,
                  block.wide[j] ? block.low[j][rows.count - 1] : 0);
    }
    double* out = request_.out;
    const Index count = rows.count;
    Extent<Pack> extent;
    const auto answer = [&](Index row, const Vec<Pack, kIn>& point, const Vec<Pack, kIn>& low,
                            Index present) FITLINE_INLINE_LAMBDA {
      const auto result = map(point, low);
      if constexpr (Ends) {
        extent.add(result[0]);
      } else {
        store_interleaved(result, out + (first + row) * kOut, present);
      }
    };
    Index row = 0;
    for (; !wide && row + kLanes <= count; row += kLanes)
      answer(row, reader.load(row), filled<kIn>(Pack(0.0)), kLanes);
    for (; row < count; row += kLanes) {
      answer(row, row + kLanes <= count ? reader.load(row) : load_tail(reader, row, count),
             block.low_parts(row), count - row);
    }
    if constexpr (Ends) {
      std::unique_lock lock(mutex_, std::defer_lock);
      if (count < source_.rows) lock.lock();
      extents_[rows.set].add(xsimd::reduce_min(extent.low));
      extents_[rows.set].add(xsimd::reduce_max(extent.high));
    }
  }

  void by_owner(const Block<kIn>& block, const Rows& rows, Index first) {
    const std::span<const Index> owners = request_.options.owners.value();
    for (Index i = 0; i < rows.count; ++i) {
      const Index owner = owners[first + i];
      Vec<double, kOut> result = filled<kOut>(kNaN);
      if (owner >= 0 && owner < request_.fits.size) {
        Vec<double, kIn> high;
        Vec<double, kIn> low;
        for (int j = 0; j < kIn; ++j) {
          high[j] = block.high[j][i];
          low[j] = block.wide[j] ? block.low[j][i] : 0;
        }
        result = One(request_.about(owner))(high, low);
        if constexpr (Ends) extents_[owner].add(result[0]);
      }
      if constexpr (!Ends) std::ranges::copy(result, request_.out + (first + i) * kOut);
    }
  }

  void store_endpoints() const {
    double* out = request_.out;
    for (Index fit = 0; fit < std::ssize(extents_); ++fit) {
      const auto [low, high] = extents_[fit];
      const One map(request_.about(fit));
      for (const double t : {low, high})
        out = std::ranges::copy(map.axis.at(low <= high ? t : kNaN), out).out;
    }
  }

  const Request& request_;
  const Source& source_;
  std::vector<Extent<double>> extents_;
  std::mutex mutex_;
};

template <Query Q>
void ask_lines(const Request& request) {
  constexpr bool kEnds = Q == Query::endpoints;
  request.fits.form.dims == 2
      ? Evaluator<LineMap<double, Q, 2>, LineMap<Pack, Q, 2>, kEnds>(request).run()
      : Evaluator<LineMap<double, Q, 3>, LineMap<Pack, Q, 3>, kEnds>(request).run();
}

template <class V, int Columns>
using PlainBandMap = BandMap<V, Columns>;

template <template <class, int> class Map>
void ask_regressions(const Request& request) {
  request.source.dims == 1 ? Evaluator<Map<double, 1>, Map<Pack, 1>>(request).run()
                           : Evaluator<Map<double, 2>, Map<Pack, 2>>(request).run();
}

}  // namespace

void answer_query(Query query, const RecordsView& fits, const Source& points,
                  const QueryOptions& options, Team& team, double* out) {
  using enum Query;
  const Request request{query, fits, points, options, team, out};
  switch (query) {
    case distance:
      return ask_lines<distance>(request);
    case signed_distance:
      return Evaluator<LineMap<double, signed_distance, 2>, LineMap<Pack, signed_distance, 2>>(
                 request)
          .run();
    case coordinate:
      return ask_lines<coordinate>(request);
    case project:
      return ask_lines<project>(request);
    case at:
      return ask_lines<at>(request);
    case endpoints:
      return ask_lines<endpoints>(request);
    case predict:
    case residual:
      return ask_regressions<HeightMap>(request);
    case confidence_band:
    case prediction_band:
      return ask_regressions<PlainBandMap>(request);
    case bias:
      return Evaluator<BandMap<double, 1, true>, BandMap<Pack, 1, true>>(request).run();
    case predict_x:
      return ask_regressions<CalibrationMap>(request);
  }
}

}  // namespace fitline::FITLINE_ISA
