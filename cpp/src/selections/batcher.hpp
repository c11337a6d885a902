// Collects fits until they fill the lanes, then measures them and hands them over side by side.
#pragma once

#include "input/gather.hpp"
#include "moments/measure.hpp"
#include "selections/plan.hpp"
#include "selections/sink.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Batcher {
 public:
  Batcher(const Job& job, const Sink<D>& sink) : job_(job), sink_(sink) {}

  // The lane that the next short set will wait in. Its index must last until the lane is reused.
  [[nodiscard]] int next_lane() const { return waiting_.count; }

  FITLINE_INLINE void add(Index fit, const Rows& rows) {
    if (rows.count > kLongestInLane) {
      add(fit, measure<D>(job_.source, rows, job_.team));
      return;
    }
    rows_[waiting_.count] = {rows.set, rows.first, rows.count, rows.index, rows.index_offset};
    if (waiting_.add(fit)) hand_over_waiting();
  }

  void add(Index fit, const Moments<double, D>& moments) {
    moments_[measured_.count] = moments;
    if (measured_.add(fit)) hand_over_measured();
  }

  void finish() {
    if (waiting_.count > 0) hand_over_waiting();
    if (measured_.count > 0) hand_over_measured();
  }

 private:
  void hand_over_waiting() {
    sink_.take(measure_lanes<D>(job_.source, std::span(rows_.data(), waiting_.count)), waiting_);
    waiting_.count = 0;
  }

  void hand_over_measured() {
    sink_.take(side_by_side(moments_.data(), measured_.count), measured_);
    measured_.count = 0;
  }

  const Job& job_;
  const Sink<D>& sink_;
  Places waiting_;
  Places measured_;
  std::array<Rows, kLanes> rows_;
  std::array<Moments<double, D>, kLanes> moments_;
};

}  // namespace fitline::FITLINE_ISA
