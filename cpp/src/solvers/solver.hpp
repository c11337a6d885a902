// The meeting point of selections and solvers: a selection hands moments to a Solver, which turns
// them into records. Neither knows the other.
#pragma once

#include "kernels/kernels.hpp"
#include "moments/moments.hpp"

namespace fitline::FITLINE_ISA {

// The fits in the first `count` lanes.
struct Places {
  int count = 0;
  bool consecutive = true;  // then only the first fit need be listed
  Vec<Index, kLanes> listed;

  [[nodiscard]] Index fit(int lane) const { return consecutive ? listed[0] + lane : listed[lane]; }

  // Returns whether the lanes are now full.
  FITLINE_INLINE bool add(Index next) {
    consecutive = count == 0 || (consecutive && next == listed[0] + count);
    listed[count++] = next;
    return count == kLanes;
  }
};

template <int D>
class Solver {
 public:
  virtual void solve(const Moments<double, D>& moments, Index fit) const = 0;
  virtual void solve(const Moments<Pack, D>& moments, const Places& places) const = 0;

 protected:
  ~Solver() = default;
};

// Measures every set that the job selects, and solves it.
template <int D>
void solve_selection(const Job& job, const Solver<D>& solver);

template <class V>
FITLINE_INLINE V code(Status status) {
  return V(static_cast<double>(status));
}

template <class V, int D>
struct SplitPoint {
  Vec<V, D> high;
  Vec<V, D> low;
};

template <int D>
SplitPoint<double, D> read_point(const Source& source, Index row) {
  SplitPoint<double, D> point;
  UNROLLED_FOR (int j = 0; j < D; ++j) {
    const Split value = source.read(source.values[j], 0, row);
    point.high[j] = value.high;
    point.low[j] = value.low;
  }
  return point;
}

// What a formula is given.
template <class V, int D>
struct Problem {
  const Moments<V, D>& moments;  // about the point that the line passes through
  Vec<V, D> centroid;
  V points;  // the count, and one more for `through`
};

// Formula::operator()(Problem) returns a record whose tally holds the status alone. This class
// adds what all formulas share: `through`, the statuses that need no solving, and the storing.
template <int D, class Formula>
class FormulaSolver final : public Solver<D> {
 public:
  FormulaSolver(const Job& job, Formula formula) : job_(job), formula_(formula) {
    for (int j = 0; j < D; ++j) has_origin_ = has_origin_ || job.source.values[j].origin != 0;
  }

  void solve(const Moments<double, D>& moments, Index fit) const override {
    const auto record = record_of(moments, [&] { return read_point<D>(*job_.through, fit); });
    const Table table = job_.table;
    const int columns = std::min<int>(table.columns, record.size());
    for (int column = 0; column < columns; ++column) table.at(fit, column) = record[column];
  }

  void solve(const Moments<Pack, D>& moments, const Places& places) const override {
    const auto record = record_of(moments, [&] { return through_points(places); });
    const Table table = job_.table;
    const int columns = std::min<int>(table.columns, record.size());
    if (places.consecutive && places.count == kLanes && table.fit_stride == 1) {
      double* out = &table.at(places.fit(0), 0);
      UNROLLED_FOR (std::size_t column = 0; column < record.size(); ++column) {
        if (column >= static_cast<std::size_t>(columns)) break;
        prefetch_ahead(out, 32 * sizeof(double));
        record[column].store_unaligned(out);
        out += table.column_stride;
      }
      return;
    }
    std::array<Vec<double, kLanes>, std::tuple_size_v<decltype(record)>> lanes;
    UNROLLED_FOR (std::size_t column = 0; column < record.size(); ++column)
      lanes[column] = to_lanes(record[column]);
    for (int lane = 0; lane < places.count; ++lane) {
      double* out = &table.at(places.fit(lane), 0);
      for (int column = 0; column < columns; ++column)
        out[column * table.column_stride] = lanes[column][lane];
    }
  }

 private:
  [[nodiscard]] SplitPoint<Pack, D> through_points(const Places& places) const {
    const bool shared = job_.through->values[0].stride == 0;
    std::array<SplitPoint<double, D>, kLanes> each;
    for (int lane = 0; lane < kLanes; ++lane) {
      each[lane] = lane == 0 || (lane < places.count && !shared)
                       ? read_point<D>(*job_.through, places.fit(lane))
                       : each[0];
    }
    SplitPoint<Pack, D> points;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      points.high[j] = from_lanes([&](int lane) { return each[lane].high[j]; });
      points.low[j] = from_lanes([&](int lane) { return each[lane].low[j]; });
    }
    return points;
  }

  // The same moments, with the source's origins added back to the centre.
  template <class V>
  [[nodiscard]] Moments<V, D> from_zero(Moments<V, D> m) const {
    for (int j = 0; j < D && has_origin_; ++j) {
      shift(m.centre[j], m.centre_low[j],
            V(job_.source.values[j].origin) * invert_binade(m.unit[j]));
    }
    return m;
  }

  template <class V, class Through>
  FITLINE_INLINE auto record_of(const Moments<V, D>& moments, const Through& through) const {
    const bool moves = job_.through != nullptr || has_origin_;
    Moments<V, D> moved;
    Vec<V, D> centroid;
    UNROLLED_FOR (int j = 0; j < D; ++j) centroid[j] = moments.centroid(j);
    if (moves) [[unlikely]] {
      moved = from_zero(moments);
      UNROLLED_FOR (int j = 0; j < D; ++j) centroid[j] = moved.centroid(j);
      if (job_.through != nullptr) {
        const SplitPoint<V, D> point = through();
        moved = from_zero(about(moments, point.high, point.low));
      }
    }
    const V points = moments.count + V(job_.through != nullptr ? 1 : 0);
    auto record = formula_(Problem<V, D>{moves ? moved : moments, centroid, points});

    const auto flawed = moments.flaws > V(0);
    const auto failed =
        flawed || points < V(2) || moments.count < V(static_cast<double>(job_.selection.min_count));
    if (any(failed)) {
      record = select(failed, filled<std::tuple_size_v<decltype(record)>>(V(kNaN)), record);
      const V reason = select(flawed, code<V>(Status::nonfinite), code<V>(Status::too_few));
      record[kTally] = select(failed, reason, record[kTally]);
    }
    record[kTally] = mul_add(moments.count + moments.flaws, V(kStatusCodes), record[kTally]);
    return record;
  }

  const Job& job_;
  Formula formula_;
  bool has_origin_ = false;
};

// Gives a stored fit another status. With `void_it`, its figures become NaN.
inline void restate(const Table& table, Index fit, Status status, bool void_it = false) {
  double& tally = table.at(fit, kTally);
  tally += code<double>(status) - code<double>(status_of(tally));
  for (int column = 1; void_it && column < table.columns; ++column) table.at(fit, column) = kNaN;
}

}  // namespace fitline::FITLINE_ISA
