// Windows of a fixed number of rows, that end at each row of one set. Their runs all have one
// length, so the records of consecutive rows can be stored together.
#include "selections/sweeping.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// One thread's work.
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
    std::array<Rows, kLanes> shared;
    const Index length = std::min(stretch_, job_.source.rows - first);
    const Index padded = ceil_div(length, run_) * run_;
    for (int lane = 0; lane < lanes_; ++lane) {
      const Index start = first + lane * stretch_;
      entering[lane] = Rows{0, 0, job_.source.rows}.part(start, stretch_);
      leaving[lane] = Rows{0, 0, job_.source.rows}.part(start - window_ + 1, padded - 1);
      const Index before = std::min(start, window_ - run_);
      shared[lane] = {0, start - before, before};
    }
    parts_.load(*parts_.entering, job_.source, std::span(entering.data(), lanes_), length);
    parts_.load(*parts_.leaving, job_.source, std::span(leaving.data(), lanes_), padded - 1);
    const Moments<Pack, D> middle =
        window_ > run_ ? middles_.of(std::span(shared.data(), lanes_)) : Moments<Pack, D>::empty();
    if (parts_.need_units(middle)) {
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
        add_row(suffix, carry, *parts_.leaving, start + i, job_.source.nan_policy);
        suffixes[i] = suffix;
      }
      State prefix = middle;
      carry = filled<below(D, 0)>(Pack(0.0));
      for (Index row = start; row < std::min(length, start + run_); ++row) {
        add_row(prefix, carry, *parts_.entering, row, job_.source.nan_policy);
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
  RunParts<D> parts_;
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
