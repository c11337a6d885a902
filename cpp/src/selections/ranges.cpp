// Windows of any lengths: by a span, within groups, centred, or along a stack. See sweeping.hpp.
#include "selections/sweeping.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// The windows at places `first` to `end` of a set. They share the rows from `left` up to `right`.
struct Run {
  Index first;
  Index end;
  Index start;  // of the first window
  Index left;
  Index right;
  Index stop;  // of the last window
};

// One thread's work.
template <int D>
class RangeSweeper {
 public:
  RangeSweeper(const Job& job, const WindowBounds& bounds, const Sink<D>& sink,
               const Middles<D>& middles)
      : job_(job),
        bounds_(bounds),
        sink_(sink),
        middles_(middles),
        longest_(longest_run(job.source)) {}

  void add(Index set, Index first, Index end) {
    // Listed rows are gathered for one set at a time.
    if (bounds_.order() != nullptr && set != sets_[0]) finish();
    while (first < end) {
      const Run run = run_from(first, end);
      sets_[lanes_] = set;
      runs_[lanes_++] = run;
      if (lanes_ == kLanes) finish();
      first = run.end;
    }
  }

  void finish() {
    if (lanes_ == 0) return;
    load(*parts_.leaving, &Run::start, &Run::left);
    load(*parts_.entering, &Run::right, &Run::stop);
    const auto shared = stretches(&Run::left, &Run::right);
    const std::span<const Rows> used(shared.data(), lanes_);
    const Index most = std::ranges::max(used, {}, &Rows::count).count;
    Moments<Pack, D> middle = Moments<Pack, D>::empty();
    if (most > 0) middle = most <= 64 ? measure_lanes<D>(job_.source, used) : middles_.of(used);
    plan_steps();
    if (parts_.need_units(middle)) {
      sweep<Moments<Pack, D>>(middle);
    } else {
      sweep<Scatter<Pack, D>>(middle);
    }
    lanes_ = 0;
  }

 private:
  using Counts = std::array<std::uint8_t, kLanes>;

  // The next window of each lane: how many rows have left and entered it, and whose it is.
  struct Step {
    Counts left;
    Counts entered;
    Vec<Index, kLanes> fits;
  };

  template <class State>
  struct States {
    std::array<State, kLongestRun + 1> suffixes;
    std::array<State, kLongestRun + 1> prefixes;
  };

  [[nodiscard]] Run run_from(Index first, Index limit) const {
    const auto [start, right] = bounds_.at(first);
    const Index last_start = std::min<Index>(right, start + longest_);
    Index end = first + 1;  // by bisection, as both ends of the windows only rise
    for (Index count = std::min(limit - end, longest_); count > 0; count /= 2) {
      const WindowBounds::Range next = bounds_.at(end + count / 2);
      const bool fits = next.first <= last_start && next.end <= right + longest_;
      end += fits ? count / 2 + 1 : 0;
      count -= fits ? 1 : 0;
    }
    const WindowBounds::Range last = bounds_.at(end - 1);
    return {first, end,     start, last_start == right ? last_start : Index{last.first},
            right, last.end};
  }

  [[nodiscard]] std::array<Rows, kLanes> stretches(Index Run::* from, Index Run::* to) const {
    std::array<Rows, kLanes> rows;
    for (int lane = 0; lane < lanes_; ++lane)
      rows[lane] = {sets_[lane], runs_[lane].*from, runs_[lane].*to - runs_[lane].*from,
                    bounds_.order()};
    return rows;
  }

  void load(Block<D>& block, Index Run::* from, Index Run::* to) const {
    const auto rows = stretches(from, to);
    const std::span<const Rows> used(rows.data(), lanes_);
    parts_.load(block, job_.source, used, std::ranges::max(used, {}, &Rows::count).count);
  }

  // Lane i of states[at[i]].
  template <class State>
  FITLINE_INLINE State pick(const State* states, const Counts& at) const {
    State picked = states[at[0]];
    if (at == filled<kLanes>(at[0])) return picked;
    UNROLLED_FOR (int lane = 1; lane < kLanes; ++lane) {
      const PackMask own = lane_numbers() == static_cast<double>(lane);
      const auto take = [&](Pack& field, const Pack& other)
                            FITLINE_INLINE_LAMBDA { field = select(own, other, field); };
      if constexpr (std::is_same_v<State, Scatter<Pack, D>>) {
        zip_scatter(picked, states[at[lane]], take);
      } else {
        zip_moments(picked, states[at[lane]], take);
      }
    }
    return picked;
  }

  template <class State>
  void sweep(const State& middle) {
    const auto states = make_scratch<States<State>>();
    State* suffixes = states->suffixes.data();
    State* prefixes = states->prefixes.data();
    const Index leaving = parts_.leaving->size / kLanes;
    const Index entering = parts_.entering->size / kLanes;
    const NanPolicy nan_policy = job_.source.nan_policy;
    State suffix = suffixes[leaving] = State::empty();
    State prefix = prefixes[0] = middle;
    auto suffix_carry = filled<below(D, 0)>(Pack(0.0));
    auto prefix_carry = suffix_carry;
    for (Index i = 0; i < std::max(leaving, entering);
         ++i) {  // together, to overlap their latencies
      if (i < leaving) {
        add_row(suffix, suffix_carry, *parts_.leaving, leaving - 1 - i, nan_policy);
        suffixes[leaving - 1 - i] = suffix;
      }
      if (i < entering) {
        add_row(prefix, prefix_carry, *parts_.entering, i, nan_policy);
        prefixes[i + 1] = prefix;
      }
    }

    Moments<Pack, D> window = Moments<Pack, D>::empty();
    Places places{lanes_, false, {}};
    for (Index step = 0; step < steps_; ++step) {
      const Step& next = (*schedule_)[step];
      places.listed = next.fits;
      State merged = pick(prefixes, next.entered);
      merge(merged, pick(suffixes, next.left));
      static_cast<State&>(window) = merged;
      sink_.take(window, places);
    }
  }

  // A lane that has no more windows repeats its last, and one that has no run repeats the first.
  void plan_steps() {
    steps_ = 0;
    for (int lane = 0; lane < lanes_; ++lane)
      steps_ = std::max(steps_, runs_[lane].end - runs_[lane].first);
    for (int lane = 0; lane < kLanes; ++lane) {
      const Run run = runs_[lane < lanes_ ? lane : 0];
      const Index first_fit = sets_[lane] * job_.source.rows;
      const WindowBounds::Range* ranges = bounds_.ranges();
      Step* steps = schedule_->data();
      bounds_.with_rows([&, count = steps_](const auto& row_at) {
        for (Index step = 0; step < count; ++step) {
          const Index place = std::min(run.first + step, run.end - 1);
          steps[step].left[lane] = static_cast<std::uint8_t>(ranges[place].first - run.start);
          steps[step].entered[lane] = static_cast<std::uint8_t>(ranges[place].end - run.right);
          steps[step].fits[lane] = first_fit + row_at(place);
        }
      });
    }
  }

  const Job& job_;
  const WindowBounds& bounds_;
  const Sink<D>& sink_;
  const Middles<D>& middles_;
  Index longest_;
  RunParts<D> parts_;
  Scratch<std::array<Step, kLongestRun + 1>> schedule_ =
      make_scratch<std::array<Step, kLongestRun + 1>>();
  Index steps_ = 0;
  int lanes_ = 0;
  std::array<Run, kLanes> runs_;
  std::array<Index, kLanes> sets_ = {};
};

}  // namespace

template <int D>
void measure_ranges(const Job& job, const Sink<D>& sink) {
  if (!job.plan.bounds) return;
  const WindowBounds& bounds = *job.plan.bounds;
  const Middles<D> middles(job, bounds.longest(), bounds.order());
  constexpr Index kTaskFits = 16384;
  const Index fits = job.plan.fits;
  const Index rows = job.source.rows;
  job.team.run(ceil_div(fits, kTaskFits), 40.0 * static_cast<double>(fits), [&](Index task) {
    RangeSweeper<D> sweeper(job, bounds, sink, middles);
    const Index first = task * kTaskFits;
    const Index end = std::min(fits, first + kTaskFits);
    for (Index set = first / rows; set * rows < end; ++set)
      sweeper.add(set, std::max<Index>(0, first - set * rows), std::min(rows, end - set * rows));
    sweeper.finish();
  });
}

template void measure_ranges<2>(const Job&, const Sink<2>&);
template void measure_ranges<3>(const Job&, const Sink<3>&);

}  // namespace fitline::FITLINE_ISA
