// Rolling windows, without ever subtracting a point.
//
// The windows that end in a run of consecutive rows are each the merger of three parts:
//
//     rows that are leaving | the middle, which all of them share | rows that have entered
//
// One sweep backward gives every suffix of the first part, and one forward every prefix of the
// last (van Herk; Gil and Werman). Each lane sweeps its own stretch of the series.
#include "input/block.hpp"
#include "moments/measure.hpp"
#include "selections/routes.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Rounding grows along a run, so runs are short. A window no longer than this has no middle.
constexpr Index kLongestRun = 128;

// Under weights, the total weight rounds too.
Index longest_run(const Source& source) { return source.weights ? kLongestRun / 4 : kLongestRun; }

// The moments of rows that end at a multiple of the run, from a segment tree over the runs.
template <int D>
class Middles {
 public:
  Middles(const Job& job, Index window) : job_(job), run_(longest_run(job.source)) {
    if (window <= kDirectRows) return;
    leaves_ = job.source.rows / run_;
    tree_.resize(2 * leaves_);
    constexpr Index kTaskLeaves = 256;
    job.team.run(ceil_div(leaves_, kTaskLeaves), 3.0 * static_cast<double>(job.source.rows),
                 [&](Index task) {
                   for (Index leaf = task * kTaskLeaves;
                        leaf < std::min(leaves_, (task + 1) * kTaskLeaves); ++leaf) {
                     tree_[leaves_ + leaf] = direct(leaf * run_, (leaf + 1) * run_);
                   }
                 });
    for (Index node = leaves_ - 1; node > 0; --node) {
      tree_[node] = tree_[2 * node];
      merge(tree_[node], tree_[2 * node + 1]);
    }
  }

  // For each lane, the `length` rows before its set, or as many as there are.
  [[nodiscard]] Moments<Pack, D> before(std::span<const Rows> sets, Index length) const {
    const int lanes = static_cast<int>(sets.size());
    std::array<Moments<double, D>, kLanes> parts;
    std::array<std::pair<Index, Index>, kLanes> nodes = {};
    for (int lane = 0; lane < lanes; ++lane) {
      const Index end = sets[lane].first;
      const Index first = std::max<Index>(0, end - length);
      const Index first_leaf = ceil_div(tree_.empty() ? end : first, run_);
      parts[lane] = direct(first, first_leaf * run_);
      nodes[lane] = {leaves_ + first_leaf, leaves_ + end / run_};
    }
    Moments<Pack, D> sum = side_by_side(parts.data(), lanes);
    while (std::ranges::any_of(nodes, [](auto range) { return range.first < range.second; })) {
      for (const bool left : {true, false}) {
        for (int lane = 0; lane < lanes; ++lane) {
          auto& [a, b] = nodes[lane];
          const bool unpaired = a < b && (left ? a : b) % 2 == 1;
          parts[lane] = unpaired ? tree_[left ? a++ : --b] : Moments<double, D>::empty();
        }
        merge(sum, side_by_side(parts.data(), lanes));
      }
      for (auto& [a, b] : nodes) std::tie(a, b) = std::pair(a / 2, b / 2);
    }
    return sum;
  }

 private:
  static constexpr Index kDirectRows = 512;

  [[nodiscard]] Moments<double, D> direct(Index first, Index end) const {
    return measure<D>(job_.source, {0, first, end - first}, job_.team);
  }

  const Job& job_;
  Index run_;
  Index leaves_ = 0;
  std::vector<Moments<double, D>> tree_;
};

template <int D>
bool needs_units(const Block<D>& block) {
  PackMask plain(true);
  for (Index place = 0; place < block.size; place += kLanes) {
    plain = plain && is_plain(load_pack(&block.weight[place]));
    for (const Pack value : block.reader().load(place)) plain = plain && is_plain(abs(value));
  }
  return !all(plain);
}

// One thread's work. State is Scatter where every value is of plain size, and Moments elsewhere.
template <int D>
class Sweeper {
 public:
  Sweeper(const Job& job, const Sink<D>& sink, const Middles<D>& middles, Index window)
      : job_(job),
        sink_(sink),
        middles_(middles),
        window_(window),
        run_(std::min(window, longest_run(job.source))),
        stretch_(stretch_for(job.source, window)) {}

  // The rows in a lane: whole runs, and only one if it has a middle.
  static Index stretch_for(const Source& source, Index window) {
    return window > longest_run(source) ? longest_run(source) : kLongestRun / window * window;
  }

  // Measures the windows that end in the kLanes stretches from row `first` on.
  void advance_to(Index first) {
    first_ = first;
    lanes_ =
        static_cast<int>(std::min<Index>(kLanes, ceil_div(job_.source.rows - first, stretch_)));
    std::array<Rows, kLanes> entering;
    std::array<Rows, kLanes> leaving;
    const Index length = std::min(stretch_, job_.source.rows - first);
    const Index padded = ceil_div(length, run_) * run_;
    for (int lane = 0; lane < lanes_; ++lane) {
      const Index start = first + lane * stretch_;
      entering[lane] = Rows{0, 0, job_.source.rows}.part(start, stretch_);
      leaving[lane] = Rows{0, 0, job_.source.rows}.part(start - window_ + 1, padded - 1);
    }
    const auto load = [&](Block<D>& block, const std::array<Rows, kLanes>& sets, Index rows) {
      block.fill(job_.source, std::span(sets.data(), lanes_), rows);
      block.screen(job_.source, std::span(sets.data(), lanes_));
    };
    load(*entering_, entering, length);
    load(*leaving_, leaving, padded - 1);

    const Moments<Pack, D> middle =
        window_ > run_ ? middles_.before(std::span(entering.data(), lanes_), window_ - run_)
                       : Moments<Pack, D>::empty();
    PackMask scaled = middle.weight_unit != 1.0;
    for (const Pack unit : middle.unit) scaled = scaled || unit != 1.0;
    if (any(scaled) || needs_units(*entering_) || needs_units(*leaving_)) {
      sweep<Moments<Pack, D>>(middle, length);
    } else {
      sweep<Scatter<Pack, D>>(middle, length);
    }
  }

 private:
  template <class State>
  struct States {
    std::array<State, kLongestRun> suffixes;
    std::array<State, kLanes> windows;  // of kLanes rows
  };

  template <class State>
  FITLINE_INLINE void add_row(State& state, Carry<Pack, D>& carry, const Block<D>& block,
                              Index row) const {
    const Pack marked = load_pack(&block.weight[row * kLanes]);
    const Pack weight = abs(marked);
    const Vec<Pack, D> high = block.reader().load(row * kLanes);
    if constexpr (std::is_same_v<State, Scatter<Pack, D>>) {
      add_mass(state, weight, high, block.low_parts(row * kLanes), &carry);
    } else {
      State point = State::of_point(high, block.low_parts(row * kLanes), weight);
      if (share_units(state, point)) carry = filled<below(D, 0)>(Pack(0.0));
      add_mass<Pack, D>(state, point.weight, point.centre, point.centre_low, &carry);
    }
    state.count = select(weight > 0.0, state.count + 1.0, state.count);
    if (job_.source.nan_policy == NanPolicy::propagate) {
      state.flaws = select(copysign(Pack(1.0), marked) < 0.0, state.flaws + 1.0, state.flaws);
    }
  }

  template <class State>
  void sweep(const State& middle, Index length) {
    turned_->fill(Moments<Pack, D>::empty());  // for the units, which a Scatter lacks
    const auto states = make_scratch<States<State>>();
    auto& [suffixes, windows] = *states;
    if (length < kLanes) windows.fill(middle);
    for (Index start = 0; start < length; start += run_) {
      State suffix = State::empty();
      auto carry = filled<below(D, 0)>(Pack(0.0));
      suffixes[run_ - 1] = suffix;
      for (Index i = run_ - 2; i >= 0; --i) {
        add_row(suffix, carry, *leaving_, start + i);
        suffixes[i] = suffix;
      }
      State prefix = middle;
      carry = filled<below(D, 0)>(Pack(0.0));
      for (Index row = start; row < std::min(length, start + run_); ++row) {
        add_row(prefix, carry, *entering_, row);
        State window = prefix;
        merge(window, suffixes[row - start]);
        windows[row % kLanes] = window;
        if (row % kLanes == kLanes - 1 || row == length - 1)
          hand_over_rows(windows, row - row % kLanes);
      }
    }
  }

  // Turns kLanes rows of each stretch into lanes, so that their records are stored together.
  template <class State>
  FITLINE_NOINLINE void hand_over_rows(const std::array<State, kLanes>& windows, Index row) {
    Turned& turned = *turned_;
    for (std::size_t field = 0; field < sizeof(State); field += sizeof(Pack)) {
      Vec<Pack, kLanes> square;
      UNROLLED_FOR (int i = 0; i < kLanes; ++i) {
        std::memcpy(&square[i].data, reinterpret_cast<const std::byte*>(&windows[i]) + field,
                    sizeof(Pack));
      }
      transpose(square);
      UNROLLED_FOR (int i = 0; i < kLanes; ++i) {
        std::memcpy(reinterpret_cast<std::byte*>(&turned[i]) + field, &square[i].data,
                    sizeof(Pack));
      }
    }
    for (int lane = 0; lane < lanes_; ++lane) {
      Places places;
      places.listed[0] = first_ + lane * stretch_ + row;
      places.count = static_cast<int>(
          std::min({Index{kLanes}, stretch_ - row, job_.source.rows - places.fit(0)}));
      if (places.count > 0) sink_.take(turned[lane], places);
    }
  }

  const Job& job_;
  const Sink<D>& sink_;
  const Middles<D>& middles_;
  Index window_;
  Index run_;
  Index stretch_;
  Index first_ = 0;
  int lanes_ = 0;
  Scratch<Block<D>> entering_ = make_scratch<Block<D>>();
  Scratch<Block<D>> leaving_ = make_scratch<Block<D>>();
  using Turned = std::array<Moments<Pack, D>, kLanes>;
  Scratch<Turned> turned_ = make_scratch<Turned>();
};

}  // namespace

template <int D>
void measure_windows(const Job& job, const Sink<D>& sink) {
  const Index rows = job.source.rows;
  if (rows == 0) return;
  const Index window = std::min(job.plan.length, rows);
  const Middles<D> middles(job, window);
  const Index step = kLanes * Sweeper<D>::stretch_for(job.source, window);
  const Index task_rows = step * (64 / kLanes);
  job.team.run(ceil_div(rows, task_rows), 30.0 * static_cast<double>(rows), [&](Index task) {
    auto sweeper = Sweeper<D>(job, sink, middles, window);
    for (Index first = task * task_rows; first < std::min(rows, (task + 1) * task_rows);
         first += step) {
      sweeper.advance_to(first);
    }
  });
}

template void measure_windows<2>(const Job&, const Sink<2>&);
template void measure_windows<3>(const Job&, const Sink<3>&);

}  // namespace fitline::FITLINE_ISA
