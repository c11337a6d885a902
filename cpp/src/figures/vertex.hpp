// The point nearest to many lines.
//
// Each line asks that the point's offsets across it be 0. Those equations are solved by rotations,
// which keep their digits for nearly parallel lines and for weights of any ratio. With covariances,
// it minimises chi² by Gauss and Newton's method: a line's errors grow along it, so each is first
// turned as far toward the point as its errors suggest.
#pragma once

#include <vector>

#include "figures/crossings.hpp"
#include "solvers/errors/residuals.hpp"

namespace fitline::FITLINE_ISA {

// A group of lines in each lane or, if `joined`, one group over all the lanes.
template <int D>
class Vertex {
  static constexpr int kAcross = D - 1;

 public:
  // The origin should be near the lines. `reach` is a length that goes with it, or NaN.
  void start(const Vec<Pack, D>& origin, Pack reach, bool joined) {
    origin_ = origin;
    unit_ = unit_for(max(largest_magnitude(origin), select(reach > 0.0, reach, 0.0)));
    joined_ = joined;
    members_.clear();
    tally_ = filled<kTallies>(Pack(0.0));
  }

  void add(const Record<Pack>& record, PackMask present) {
    const Axis<Pack, D> line(record);
    const PackMask used = present && abs(line.direction[0]) >= 0.0;
    const Pack per_unit = invert_binade(unit_);
    const auto none = filled<D>(Pack(0.0));
    const Vec<Pack, D> place =
        select(used, step(none, -per_unit, line.offset(origin_, none)), none);

    Member& member = members_.emplace_back();
    member.used = select(used, Pack(1.0), 0.0);
    member.direction = select(used, line.direction, none);
    if constexpr (D == 2) {
      member.across = {select(used, line.left(), none)};
    } else {
      member.across = plane_across(member.direction);
    }
    member.along = dot(place, member.direction);
    UNROLLED_FOR (int k = 0; k < kAcross; ++k) member.offset[k] = dot(place, member.across[k]);
    tally_[kCount] += member.used;
    tally_[kExtent] += dot(place, place);

    const Pack dof = record.form().model.errors == Errors::absolute ? kInfinity : record.spare();
    const bool has_errors = any(used && dof > 0.0 && record.count() > 0.0);
    const PackMask known =
        has_errors ? used && member.take_errors(record, per_unit) : PackMask(false);
    member.variance = select(known, member.variance, filled<kTerms>(Pack(0.0)));
    tally_[kKnown] += select(known, Pack(1.0), 0.0);
    tally_[kDoubt] += select(known, 1.0 / (dof * dof), 0.0);
  }

  MeetingRecord<Pack, D> solve() {
    for (Pack& sum : tally_) sum = total(sum);
    const Pack count = tally_[kCount];
    Equations equations = collect([](const Member& member) {
      return Demand{member.across, member.offset, {filled<kAcross>(member.used)}};
    });
    Pack volume = 1.0;
    UNROLLED_FOR (int j = 0; j < D; ++j) volume *= equations.pivot[j] / count;
    const PackMask parallel = count > 1.0 && !(volume > kParallel * kParallel / 4);
    const Pack spare = count * kAcross - Pack(D);
    const Pack scatter = select(spare > 0.0, equations.pivot[D] / spare, kNaN);
    point_ =
        select(count > 1.0, solution(equations, filled<D>(Pack(0.0)), D), filled<D>(Pack(kNaN)));

    const PackMask weighed = tally_[kKnown] == count && count > 1.0 && !parallel;
    const PackMask unsettled = reweigh(equations, weighed);
    // Weights that were estimated from few points favour the lines that were lucky. The exponent
    // is from the simulations in tests/calibration.py.
    const Pack luck = any(tally_[kDoubt] > 0.0) ? pow(max(count * kAcross / Pack(D), Pack(1.0)),
                                                      3.0 * tally_[kDoubt] / count)
                                                : 1.0;

    Encounter<Pack, D> found{.point = {}, .count = count};
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      found.point[j] = mul_add(point_[j], unit_, origin_[j]);
      Vec<Pack, D> mode = filled<D>(Pack(0.0));
      mode[j] = 1.0;
      add_square(found.covariance, select(weighed, luck, scatter) / equations.pivot[j],
                 step(filled<D>(Pack(0.0)), unit_, solution(equations, mode, j)));
    }
    Pack squares = 0.0;
    for (const Member& member : members_) {
      UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
        const Pack miss = dot(member.across[k], point_) - member.offset[k];
        squares = mul_add(member.used * miss, miss, squares);
      }
    }
    found.rms = select(spare > 0.0, sqrt(total(squares) / count) * unit_, 0.0);
    found.status = select(count > 1.0, select(unsettled, code<Pack>(Status::not_converged), 0.0),
                          code<Pack>(Status::too_few));
    return found.record(parallel);
  }

 private:
  static constexpr int kEntries = lower(kAcross, 0);
  static constexpr int kTerms = 3 * kEntries;
  static constexpr int kMostRounds = 100;
  enum : std::uint8_t { kCount, kKnown, kExtent, kDoubt, kTallies };

  // Of rows (across, offset).
  using Equations = Scatter<Pack, D + 1>;

  // Lengths are from the origin, in the unit.
  struct Member {
    Vec<Pack, D> direction;
    std::array<Vec<Pack, D>, kAcross> across;
    Pack along;
    Vec<Pack, kAcross> offset;
    Vec<Pack, kTerms> variance;  // the covariance across the line, by powers of t
    Pack used;

    // Returns where they are finite.
    FITLINE_INLINE PackMask take_errors(const Record<Pack>& record, Pack per_unit) {
      variance = filled<kTerms>(Pack(0.0));
      for (const Mode<Pack, D>& mode : Uncertainty<Pack, D>(record).modes()) {
        Vec<Pack, kAcross> shift;
        Vec<Pack, kAcross> turn;
        UNROLLED_FOR (int j = 0; j < kAcross; ++j) {
          shift[j] = dot(mode.shift, across[j]) * per_unit;
          turn[j] = dot(mode.turn, across[j]);
          UNROLLED_FOR (int k = 0; k <= j; ++k) {
            variance[lower(j, k)] += shift[j] * shift[k];
            variance[kEntries + lower(j, k)] += mul_add(shift[j], turn[k], turn[j] * shift[k]);
            variance[2 * kEntries + lower(j, k)] += turn[j] * turn[k];
          }
        }
      }
      return dot(variance, filled<kTerms>(Pack(0.0))) == 0.0;
    }
  };

  [[nodiscard]] Pack total(Pack sum) const { return joined_ ? xsimd::reduce_add(sum) : sum; }

  // What one line asks: that normal · x = offset.
  struct Demand {
    std::array<Vec<Pack, D>, kAcross> normal;
    Vec<Pack, kAcross> offset;
    Metric<kAcross> metric;
  };

  template <class Ask>
  [[nodiscard]] FITLINE_INLINE Equations collect(const Ask& ask) const {
    Equations equations = Equations::empty();
    for (const Member& member : members_) {
      const Demand demand = ask(member);
      Vec<Pack, D + 1> before;
      UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
        Vec<Pack, D + 1> row;
        UNROLLED_FOR (int j = 0; j <= D; ++j)
          row[j] = j < D ? demand.normal[k][j] : demand.offset[k];
        absorb(equations, demand.metric.weight[k],
               k == 0 ? row : step(row, -demand.metric.shear, before));
        before = row;
      }
    }
    return joined_ ? join_lanes(equations) : equations;
  }

  FITLINE_NOINLINE static Equations join_lanes(const Equations& parts) {
    Equations whole = Equations::empty();
    for (int lane = 0; lane < kLanes; ++lane) {
      Equations part;
      zip_scatter(part, parts, [&](Pack& one, const Pack& all) { one = to_lanes(all)[lane]; });
      merge(whole, part);
    }
    return whole;
  }

  // Fills in x before entry `end`, by back substitution. With end = D, that solves the equations.
  FITLINE_INLINE static Vec<Pack, D> solution(const Equations& equations, Vec<Pack, D> x, int end) {
    UNROLLED_FOR (int j = end - 1; j >= 0; --j) {
      x[j] = end == D ? equations.shear[below(D, j)] : 0.0;
      UNROLLED_FOR (int k = j + 1; k < D; ++k)
        x[j] = mul_sub(equations.shear[below(k, j)], x[k], x[j]);
    }
    return x;
  }

  [[nodiscard]] FITLINE_INLINE Demand demand_on_step(const Member& member, Pack rounding) const {
    const Pack t = dot(member.direction, point_) - member.along;
    Vec<Pack, kEntries> c;
    Vec<Pack, kEntries> rate;  // half the derivative of c in t
    UNROLLED_FOR (int i = 0; i < kEntries; ++i) {
      const Pack linear = member.variance[kEntries + i];
      const Pack square = member.variance[2 * kEntries + i];
      c[i] = mul_add(mul_add(square, t, linear), t, member.variance[i]);
      rate[i] = mul_add(square, t, 0.5 * linear);
    }
    Demand demand;
    const Pack least = mul_add(abs(c[0] + c.back()), Pack(64 * kEpsilon), rounding);
    demand.metric.weight[0] = member.used / max(c[0], least);
    if constexpr (kAcross == 2) {
      demand.metric.shear = c[1] * demand.metric.weight[0];
      demand.metric.weight[1] = member.used / max(mul_sub(demand.metric.shear, c[1], c[2]), least);
    }
    UNROLLED_FOR (int k = 0; k < kAcross; ++k)
      demand.offset[k] = member.offset[k] - dot(member.across[k], point_);
    const Vec<Pack, kAcross> pull = demand.metric.times(demand.offset);
    UNROLLED_FOR (int k = 0; k < kAcross; ++k) {
      Pack turn = 0.0;
      UNROLLED_FOR (int j = 0; j < kAcross; ++j) turn = mul_add(rate[j + k], pull[j], turn);
      demand.normal[k] = step(member.across[k], turn, member.direction);
    }
    return demand;
  }

  // Moves the `open` lanes' points until a step is under 1e-4 of their errors. Returns those that
  // did not get there.
  PackMask reweigh(Equations& equations, PackMask open) {
    Pack last = kInfinity;
    Pack share = 1.0;
    for (int round = 0; round < kMostRounds && any(open); ++round) {
      // No line is known better than its place can be written.
      const Pack rounding = mul_add(tally_[kExtent] / tally_[kCount] + dot(point_, point_),
                                    Pack(kEpsilon * kEpsilon), Pack(0x1p-400));
      const Equations next = collect([&](const Member& member) FITLINE_INLINE_LAMBDA {
        return demand_on_step(member, rounding);
      });
      const Vec<Pack, D> change = solution(next, point_, D);
      Pack size = 0.0;
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        Pack part = change[j];
        UNROLLED_FOR (int k = j + 1; k < D; ++k)
          part = mul_add(next.shear[below(k, j)], change[k], part);
        size = mul_add(next.pivot[j] * part, part, size);
      }
      share = select(size < last * 0.8, share, max(share * 0.5, Pack(0.25)));  // damps a swing
      last = size;
      point_ = select(open, step(point_, share, change), point_);
      zip_scatter(equations, next,
                  [&](Pack& old, const Pack& fresh) { old = select(open, fresh, old); });
      open = open && !(size <= 1e-8 || dot(change, change) <= 4096.0 * rounding);
    }
    return open;
  }

  Vec<Pack, D> origin_;
  Pack unit_;
  bool joined_ = false;
  std::vector<Member> members_;
  Vec<Pack, kTallies> tally_;
  Vec<Pack, D> point_;
};

}  // namespace fitline::FITLINE_ISA
