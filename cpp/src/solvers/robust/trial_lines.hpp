// What the robust fits share: trial lines through a Cloud, distances from them, and refits.
#pragma once

#include <optional>

#include "platform/fold.hpp"
#include "input/cloud.hpp"
#include "moments/sheared_sums.hpp"
#include "input/gather.hpp"
#include "solvers/line.hpp"

namespace fitline::FITLINE_ISA {

// SplitMix64 (Steele, Lea and Flood), which gives the same numbers on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  // For a count below 2³².
  Index below(Index count) {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15U;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<Index>(((z ^ (z >> 31U)) >> 32U) * static_cast<std::uint64_t>(count) >> 32U);
  }

 private:
  std::uint64_t state_;
};

// Where kLanes points stand beside a line.
struct Offsets {
  Pack along;
  Pack distance2;
};

template <int D>
struct TrialLine {
  SplitPoint<double, D> point;
  Vec<double, D> direction;
  std::array<Vec<double, D>, D - 1> across;
  double spread = 0;  // of the points that it was fitted to; 0 for a line through two points

  TrialLine(const SplitPoint<double, D>& origin, const Vec<double, D>& unit_direction)
      : point(origin), direction(unit_direction) {
    if constexpr (D == 2) {
      across[0] = {-direction[1], direction[0]};
    } else {
      across = plane_across(direction);
    }
  }

  // A distance within the rounding of its own arithmetic is 0, so exact fits are seen as such.
  [[nodiscard]] FITLINE_INLINE Offsets offsets(Vec<Pack, D> p) const {
    UNROLLED_FOR (int j = 0; j < D; ++j) p[j] = (p[j] - point.high[j]) - point.low[j];
    const auto component = [&](const Vec<double, D>& axis) {
      Pack sum = p[0] * axis[0];
      UNROLLED_FOR (int j = 1; j < D; ++j) sum = mul_add(p[j], Pack(axis[j]), sum);
      return sum;
    };
    Vec<Pack, D - 1> off;
    UNROLLED_FOR (int k = 0; k < D - 1; ++k) off[k] = component(across[k]);
    const Pack along = component(direction);
    const Pack distance2 = dot(off, off);
    const Pack rounding = mul_add(along, along, Pack(spread * spread)) * (64 * kEpsilon * kEpsilon);
    return {along, select(distance2 > rounding, distance2, 0.0)};
  }
};

// One set of a robust job.
template <int D>
class TrialSet {
 public:
  TrialSet(const Job& job, Index fit, const Rows& rows)
      : cloud(Cloud<D>::load(job.source, rows, job.team, true)), job_(job), fit_(fit), rows_(rows) {
    std::fill_n(cloud.weight, cloud.padded(), 0.0);
    if (job.through == nullptr) return;
    const auto given = read_point<D>(*job.through, fit);
    through_.emplace();
    UNROLLED_FOR (int j = 0; j < D; ++j)
      through_->high[j] = cloud.placement.place(j, given.high[j], given.low[j]);
  }

  Cloud<D> cloud;

  // The points that fix a line: 2, or 1 with `through`.
  [[nodiscard]] int needed() const { return through_ ? 1 : 2; }

  // Whether there is a choice of lines to make. If not, the plain fit is the answer or the error.
  [[nodiscard]] bool has_choice() const {
    if (cloud.flaws > 0 || cloud.count <= needed()) return false;
    for (Index i = 0; i < cloud.count; ++i) {
      if (cloud.point(i) != (through_ ? through_->high : cloud.point(0))) return true;
    }
    return false;
  }

  // The line through b, and through a unless `through` is given. None if the two coincide.
  [[nodiscard]] std::optional<TrialLine<D>> join(Vec<double, D> a, Vec<double, D> b) const {
    if (through_) {
      a = through_->high;
    } else if (largest_magnitude(b) < largest_magnitude(a)) {
      std::swap(a, b);  // seen from a far outlier, all other points would round onto the line
    }
    UNROLLED_FOR (int j = 0; j < D; ++j) b[j] -= a[j];
    if (largest_magnitude(b) == 0) return std::nullopt;
    normalise(b);
    return TrialLine<D>({a, {}}, unit_vector(b));
  }

  // A line through random points of `among` that do not coincide. Needs has_choice().
  [[nodiscard]] TrialLine<D> draw(Random& random, const Cloud<D>& among) const {
    const Vec<double, D> a = among.point(random.below(among.count));
    for (int attempt = 0; attempt < 16; ++attempt) {
      if (const auto line = join(a, among.point(random.below(among.count)))) return *line;
    }
    for (Index i = random.below(cloud.count);; i = (i + 1) % cloud.count) {
      if (const auto line = join(a, cloud.point(i))) return *line;
    }
  }

  // The K sums that add(sums, offsets, prior) builds over `points`.
  template <int K, class Add>
  [[nodiscard]] Vec<double, K> sum(const Cloud<D>& points, const TrialLine<D>& line,
                                   const Add& add) const {
    return sum_chunks(points.padded(), job_.team, 2, [&](Index first, Index count) {
      const Planes<double, D> reader = points.reader();
      Vec<Pack, K> sums = filled<K>(Pack(0.0));
      for (Index i = first; i < first + count; i += kLanes) {
        add(sums, line.offsets(reader.load(i)), load_pack(points.prior + i));
      }
      return across_lanes(sums);
    });
  }

  struct Refit {
    Scatter<double, D> scatter;
    double changed;  // the number of weights that differ from those before
  };

  // Gives each point the weight prior * weigh(distance², prior), and takes the scatter.
  template <class Weigh>
  Refit reweigh(const TrialLine<D>& trial, const Weigh& weigh) {
    const auto of_block = [&](Index first, Index count) {
      const TrialLine<D> line = trial;
      const Planes<double, D> reader = cloud.reader(first);
      const double* priors = cloud.prior + first;
      double* weights = cloud.weight + first;
      Index kept = 0;
      Index changed = 0;
      for (Index i = 0; i < count; i += kLanes) {
        const Pack prior = load_pack(priors + i);
        const Pack weight = prior * weigh(line.offsets(reader.load(i)).distance2, prior);
        kept += count_true(weight > 0.0);
        changed += count_true(weight != load_pack(weights + i));
        weight.store_aligned(weights + i);
      }
      Refit refit{settle(WeightedPoints<D>{reader, {}, weights, count}, frame_),
                  static_cast<double>(changed)};
      refit.scatter.count = static_cast<double>(kept);
      return refit;
    };
    const auto combine = [](Refit& into, const Refit& other) {
      merge(into.scatter, other.scatter);
      into.changed += other.changed;
    };
    if (frame_.weight == 0) frame_.centre = trial.point.high;
    if (cloud.count > kBlockRows) job_.team.checkpoint();
    const Refit refit = fold_chunks(
        cloud.padded(), job_.team, 4,
        [&](Index first, Index count) {
          Refit part = of_block(first, std::min(count, kBlockRows));
          for (Index done = kBlockRows; done < count; done += kBlockRows) {
            combine(part, of_block(first + done, std::min(count - done, kBlockRows)));
          }
          return part;
        },
        combine);
    frame_ = refit.scatter;
    return refit;
  }

  // The least-squares line of a scatter. None if its points coincide.
  [[nodiscard]] std::optional<TrialLine<D>> line_of(const Scatter<double, D>& scatter) const {
    auto moments = Moments<double, D>::plain(scatter);
    if (through_) moments = about(moments, through_->high, through_->low);
    const Shape<double, D> shape = shape_of(moments);
    if (!(shape.spread[0] > 0)) return std::nullopt;
    SplitPoint<double, D> point;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      point.high[j] = moments.centroid(j);
      point.low[j] = moments.centre_low[j] * moments.unit[j];
    }
    TrialLine<D> line(point, shape.direction);
    line.spread = shape.spread[0];
    return line;
  }

  // Stores the record of the scatter's line, and returns whether it has one.
  bool store(const Scatter<double, D>& scatter, bool converged) const {
    const Placement<D>& placement = cloud.placement;
    Moments<double, D> moments{scatter, filled<D>(placement.unit), 1};
    moments.flaws = cloud.flaws;
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      if (placement.anchor[j] == 0) continue;
      advance(moments.centre[j] = placement.anchor[j] / placement.unit, moments.centre_low[j],
              scatter.centre[j]);
    }
    LineSolver<D>(job_, {}).solve(moments, fit_);
    const Status status = status_of(job_.table.at(fit_, kTally));
    if (status == Status::ok && !converged) restate(job_.table, fit_, Status::not_converged);
    return status == Status::ok || status == Status::disc || status == Status::ball;
  }

  // Gives every point its prior weight, and stores that fit.
  bool store_plain() {
    const TrialLine<D> any({cloud.point(0), {}}, {1});
    return store(reweigh(any, [](Pack, Pack) { return Pack(1.0); }).scatter, true);
  }

  // Writes convert(weight) of each point to its row of a per-row result.
  template <class T, class Convert>
  void export_weights(T* out, const Convert& convert) const {
    out += rows_.set * job_.source.rows;
    for (Index i = 0; i < cloud.count; ++i) {
      const Index place = cloud.place[i];
      out[rows_.index != nullptr ? row_number(job_.source, rows_, place) : rows_.first + place] =
          convert(cloud.weight[i]);
    }
  }

 private:
  const Job& job_;
  Index fit_;
  Rows rows_;
  std::optional<SplitPoint<double, D>> through_;
  Scatter<double, D> frame_ = Scatter<double, D>::empty();  // the last refit: the next one's frame
};

}  // namespace fitline::FITLINE_ISA
