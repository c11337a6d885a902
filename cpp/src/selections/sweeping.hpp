// What the two routes for windows share. Neither ever subtracts a point.
//
// The windows of a run of consecutive rows are each the merger of three parts:
//
//     rows that are leaving | the middle, which all of them share | rows that have entered
//
// One sweep backward gives every suffix of the first part, and one forward every prefix of the
// last (van Herk; Gil and Werman). Each lane sweeps its own run.
#pragma once

#include "input/block.hpp"
#include "moments/measure.hpp"
#include "selections/routes.hpp"

namespace fitline::FITLINE_ISA {

// Rounding grows along a run, so runs are short. A window no longer than this has no middle.
inline constexpr Index kLongestRun = 128;

// Under weights, the total weight rounds too.
inline Index longest_run(const Source& source) {
  return source.weights ? kLongestRun / 4 : kLongestRun;
}

// The moments of any consecutive rows, from a segment tree over each set.
template <int D>
class Middles {
 public:
  // For up to `longest` rows at a time, which count through `order` if that is given.
  Middles(const Job& job, Index longest, const Column* order = nullptr)
      : job_(job), order_(order), leaf_rows_(longest_run(job.source)) {
    if (longest <= kDirectRows) return;
    const Index sets = job.source.sets;
    leaves_ = job.source.rows / leaf_rows_;
    trees_.resize(2 * leaves_ * sets);
    constexpr Index kTaskLeaves = 256;
    const double work = 3.0 * static_cast<double>(sets * job.source.rows);
    job.team.run(ceil_div(sets * leaves_, kTaskLeaves), work, [&](Index task) {
      for (Index i = task * kTaskLeaves; i < std::min(sets * leaves_, (task + 1) * kTaskLeaves);
           ++i) {
        const Index leaf = i % leaves_;
        tree(i / leaves_)[leaves_ + leaf] =
            direct(i / leaves_, leaf * leaf_rows_, (leaf + 1) * leaf_rows_);
      }
    });
    job.team.run(sets, work / 8, [&](Index set) {
      for (Index node = leaves_ - 1; node > 0; --node)
        merge(tree(set)[node] = tree(set)[2 * node], tree(set)[2 * node + 1]);
    });
  }

  // A stretch of rows in each lane.
  [[nodiscard]] Moments<Pack, D> of(std::span<const Rows> stretches) const {
    const int lanes = static_cast<int>(stretches.size());
    std::array<Moments<double, D>, kLanes> parts;
    std::array<std::pair<Index, Index>, kLanes> nodes = {};
    for (int lane = 0; lane < lanes; ++lane) {
      const auto [set, first, count, index, index_offset] = stretches[lane];
      const Index first_leaf = ceil_div(first, leaf_rows_);
      const Index end_leaf = (first + count) / leaf_rows_;
      if (trees_.empty() || first_leaf >= end_leaf) {
        parts[lane] = direct(set, first, first + count);
        continue;
      }
      parts[lane] = direct(set, first, first_leaf * leaf_rows_);
      if (end_leaf * leaf_rows_ < first + count)
        merge(parts[lane], direct(set, end_leaf * leaf_rows_, first + count));
      nodes[lane] = {leaves_ + first_leaf, leaves_ + end_leaf};
    }
    Moments<Pack, D> sum = side_by_side(parts.data(), lanes);
    while (std::ranges::any_of(nodes, [](auto range) { return range.first < range.second; })) {
      for (const bool left : {true, false}) {
        for (int lane = 0; lane < lanes; ++lane) {
          auto& [a, b] = nodes[lane];
          const bool unpaired = a < b && (left ? a : b) % 2 == 1;
          parts[lane] = unpaired ? trees_[2 * leaves_ * stretches[lane].set + (left ? a++ : --b)]
                                 : Moments<double, D>::empty();
        }
        merge(sum, side_by_side(parts.data(), lanes));
      }
      for (auto& [a, b] : nodes) std::tie(a, b) = std::pair(a / 2, b / 2);
    }
    return sum;
  }

 private:
  static constexpr Index kDirectRows = 512;

  Moments<double, D>* tree(Index set) { return &trees_[2 * leaves_ * set]; }

  [[nodiscard]] Moments<double, D> direct(Index set, Index first, Index end) const {
    if (first == end) return Moments<double, D>::empty();
    return measure<D>(job_.source, {set, first, end - first, order_}, job_.team);
  }

  const Job& job_;
  const Column* order_;
  Index leaf_rows_;
  Index leaves_ = 0;
  std::vector<Moments<double, D>> trees_;
};

// The three parts of a run in each lane. A sweep's State is a Scatter where every value is of plain
// size, and Moments elsewhere.
template <int D>
struct RunParts {
  Scratch<Block<D>> leaving = make_scratch<Block<D>>();
  Scratch<Block<D>> entering = make_scratch<Block<D>>();

  static void load(Block<D>& block, const Source& source, std::span<const Rows> sets, Index rows) {
    block.fill(source, sets, rows);
    block.screen(source, sets);
  }

  [[nodiscard]] bool need_units(const Moments<Pack, D>& middle) const {
    PackMask plain = middle.weight_unit == 1.0;
    for (const Pack unit : middle.unit) plain = plain && unit == 1.0;
    for (const Block<D>* block : {leaving.get(), entering.get()}) {
      for (Index place = 0; place < block->size; place += kLanes) {
        plain = plain && is_plain(load_pack(&block->weight[place]));
        for (const Pack value : block->reader().load(place)) plain = plain && is_plain(abs(value));
      }
    }
    return !all(plain);
  }
};

template <class State, int D>
FITLINE_INLINE void add_row(State& state, Carry<Pack, D>& carry, const Block<D>& block, Index row,
                            NanPolicy nan_policy) {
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
  if (nan_policy == NanPolicy::propagate) {
    state.flaws = select(copysign(Pack(1.0), marked) < 0.0, state.flaws + 1.0, state.flaws);
  }
}

}  // namespace fitline::FITLINE_ISA
