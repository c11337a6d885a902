// Joins any selection with any solver, and stores the records.
#pragma once

#include "input/gather.hpp"
#include "kernels/kernels.hpp"
#include "moments/saved.hpp"
#include "selections/routes.hpp"
#include "selections/sharing.hpp"
#include "solvers/problem.hpp"

namespace fitline::FITLINE_ISA {

// A call's side of each fit: what it is held to, and where its record goes.
template <int D>
class Ledger {
 public:
  explicit Ledger(const Call& call)
      : through_(call.through),
        origins_(call.job.source.any_origins()),
        min_count_(static_cast<double>(call.job.plan.min_count)),
        data_(call.records.data()),
        fit_stride_(call.records.fit_stride()),
        column_stride_(call.records.column_stride()),
        columns_(call.records.form().columns()) {}

  // `through` is where the conditions keep their point.
  Conditions<double, D> conditions(Index fit, SplitPoint<double, D>& through) const {
    if (through_ == nullptr) return {origins_, nullptr, min_count_};
    for (int j = 0; j < D; ++j) {
      const Split value = through_->read(j, 0, fit);
      through.high[j] = value.high;
      through.low[j] = value.low;
    }
    return {origins_, &through, min_count_};
  }

  FITLINE_INLINE Conditions<Pack, D> conditions(const Places& places,
                                                SplitPoint<Pack, D>& through) const {
    if (through_ == nullptr) return {origins_, nullptr, min_count_};
    read_through(places, through);
    return {origins_, &through, min_count_};
  }

  // A record may have more columns than the form keeps.
  template <std::size_t N>
  void store(const std::array<double, N>& record, Index fit) const {
    const int columns = std::min<int>(columns_, N);
    for (int column = 0; column < columns; ++column) *at(fit, column) = record[column];
  }

  template <std::size_t N>
  FITLINE_INLINE void store(const std::array<Pack, N>& record, const Places& places) const {
    const int columns = std::min<int>(columns_, N);
    const Index column_stride = column_stride_;
    if (places.consecutive && places.count == kLanes && fit_stride_ == 1) {
      double* out = at(places.fit(0), 0);
      UNROLLED_FOR (std::size_t column = 0; column < N; ++column) {
        if (column >= static_cast<std::size_t>(columns)) break;
        prefetch_ahead(out, 32 * sizeof(double));
        record[column].store_unaligned(out);
        out += column_stride;
      }
      return;
    }
    if (column_stride == 1 && columns >= kLanes) return store_whole(record, places, columns);
    std::array<Vec<double, kLanes>, N> lanes;
    UNROLLED_FOR (std::size_t column = 0; column < N; ++column)
      lanes[column] = to_lanes(record[column]);
    for (int lane = 0; lane < places.count; ++lane) {
      double* out = at(places.fit(lane), 0);
      for (int column = 0; column < columns; ++column)
        out[column * column_stride] = lanes[column][lane];
    }
  }

 private:
  // For records that are each in one piece. The last square of columns may overlap the one before.
  template <std::size_t N>
  FITLINE_INLINE void store_whole(const std::array<Pack, N>& record, const Places& places,
                                  int columns) const {
    for (int next = 0; next < columns; next += kLanes) {
      const int first = std::min(next, columns - kLanes);
      Vec<Pack, kLanes> square;
      UNROLLED_FOR (int j = 0; j < kLanes; ++j) square[j] = record[first + j];
      transpose(square);
      UNROLLED_FOR (int lane = 0; lane < kLanes; ++lane) {
        if (lane < places.count)
          square[lane].store_unaligned(data_ + places.fit(lane) * fit_stride_ + first);
      }
    }
  }

  [[nodiscard]] double* at(Index fit, int column) const {
    return data_ + fit * fit_stride_ + column * column_stride_;
  }

  FITLINE_NOINLINE void read_through(const Places& places, SplitPoint<Pack, D>& through) const {
    for (int j = 0; j < D; ++j) {
      const int distinct = through_->values[j].stride == 0 ? 1 : places.count;
      std::array<Split, kLanes> each;
      for (int lane = 0; lane < kLanes; ++lane)
        each[lane] = lane < distinct ? through_->read(j, 0, places.fit(lane)) : each[0];
      through.high[j] = from_lanes([&](int lane) { return each[lane].high; });
      through.low[j] = from_lanes([&](int lane) { return each[lane].low; });
    }
  }

  const Source* through_;
  const double* origins_;
  double min_count_;
  double* data_;
  Index fit_stride_;
  Index column_stride_;
  int columns_;
};

template <int D, class Formula>
class FormulaSink final : public Sink<D> {
 public:
  FormulaSink(const Call& call, const Formula& formula) : ledger_(call), formula_(formula) {}

  void take(const Moments<double, D>& moments, Index fit) const override { solve(moments, fit); }
  void take(const Moments<Pack, D>& moments, const Places& places) const override {
    solve(moments, places);
  }

 private:
  template <class V, class Where>
  FITLINE_INLINE void solve(const Moments<V, D>& moments, const Where& where) const {
    SplitPoint<V, D> through;
    ledger_.store(apply_formula(formula_, moments, ledger_.conditions(where, through)), where);
  }

  Ledger<D> ledger_;
  Formula formula_;
};

// For a formula on moments, which takes several fits side by side.
template <int D, class Formula>
void solve_from_moments(const Call& call, const Formula& formula) {
  const FormulaSink<D, Formula> sink(call, formula);
  if (call.saved == nullptr) return measure_sets<D>(call.job, sink);
  constexpr Index kTaskFits = 4096;
  const Index fits = call.job.plan.fits;
  call.job.team.run(ceil_div(fits, kTaskFits), 200.0 * static_cast<double>(fits), [&](Index task) {
    for (Index fit = task * kTaskFits; fit < std::min(fits, (task + 1) * kTaskFits); ++fit)
      sink.take(restore<D>(call.saved + fit * SavedColumns(D).end), fit);
  });
}

// For solve = hire(), and solve(Set) -> record. `effort` is the cost of a row, in summed points.
template <int D, class Hire>
void solve_from_rows_by(const Call& call, double effort, const Hire& hire) {
  struct Worker {
    const Job& job;
    Ledger<D> ledger;
    decltype(hire()) solve;

    void add(Index fit, const Rows& rows) {
      SplitPoint<double, D> through;
      ledger.store(solve(Set<D>{job.source, rows, ledger.conditions(fit, through), job.team}), fit);
    }
    void finish() const {}
  };
  share_fits(call.job.plan, call.job.team, effort,
             [&] { return Worker{call.job, Ledger<D>(call), hire()}; });
}

// For a solver that keeps nothing between sets.
template <int D, class Solve>
void solve_from_rows(const Call& call, double effort, const Solve& solve) {
  solve_from_rows_by<D>(call, effort, [&] { return solve; });
}

// For side_by_side(sets, conditions), which solves most short sets, and alone(Set) for the others.
template <int D, class SideBySide, class Alone>
class LaneWorker {
 public:
  LaneWorker(const Call& call, const SideBySide& side_by_side, const Alone& alone)
      : job_(call.job), ledger_(call), side_by_side_(side_by_side), alone_(alone) {}

  void add(Index fit, const Rows& rows) {
    if (rows.count > kLongestInLane || rows.count == 0) return solve_alone(fit, rows);
    sets_[waiting_.count] = rows;
    if (waiting_.add(fit)) finish();
  }

  void finish() {
    if (waiting_.count == 0) return;
    SplitPoint<Pack, D> through;
    const auto lanes = side_by_side_(std::span<const Rows>(sets_.data(), waiting_.count),
                                     ledger_.conditions(waiting_, through));
    ledger_.store(lanes.records, waiting_);
    for (auto left = (first_lanes(waiting_.count) && !lanes.solved).mask(); left != 0;
         left &= left - 1)
      solve_alone(waiting_.fit(std::countr_zero(left)), sets_[std::countr_zero(left)]);
    waiting_.count = 0;
  }

 private:
  void solve_alone(Index fit, const Rows& rows) const {
    SplitPoint<double, D> through;
    ledger_.store(alone_(Set<D>{job_.source, rows, ledger_.conditions(fit, through), job_.team}),
                  fit);
  }

  const Job& job_;
  Ledger<D> ledger_;
  const SideBySide& side_by_side_;
  const Alone& alone_;
  Places waiting_;
  std::array<Rows, kLanes> sets_;
};

template <int D, class SideBySide, class Alone>
void solve_in_lanes(const Call& call, const SideBySide& side_by_side, const Alone& alone) {
  share_fits(call.job.plan, call.job.team, 20,
             [&] { return LaneWorker<D, SideBySide, Alone>(call, side_by_side, alone); });
}

}  // namespace fitline::FITLINE_ISA
