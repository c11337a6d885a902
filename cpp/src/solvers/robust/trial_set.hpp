// One set of points under a robust fit: draws lines through them, sums over them, and refits.
#pragma once

#include <optional>

#include "input/cloud.hpp"
#include "input/gather.hpp"
#include "moments/sheared_sums.hpp"
#include "platform/fold.hpp"
#include "platform/random.hpp"
#include "solvers/line.hpp"
#include "solvers/robust/trial_line.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class TrialSet {
 public:
  explicit TrialSet(const Set<D>& set)
      : cloud(Cloud<D>::load(set.source, set.rows, set.team, true)), team_(set.team) {
    std::fill_n(cloud.weight, cloud.padded(), 0.0);
    if (set.conditions.through == nullptr) return;
    const SplitPoint<double, D>& given = *set.conditions.through;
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
  [[nodiscard]] std::optional<TrialLine<D>> join(const Vec<double, D>& a,
                                                 const Vec<double, D>& b) const {
    return through_ ? line_from<D>(through_->high, b) : line_joining<D>(a, b);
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

  // The K sums that add(sums, offsets, prior) builds over `points`, or over whole packs of them.
  template <int K, class Add>
  [[nodiscard]] Vec<double, K> sum(const Cloud<D>& points, const TrialLine<D>& line, const Add& add,
                                   Index skipped = 0, Index most = kMostHeldPoints + 1) const {
    const Index rows = std::min(points.padded() - skipped, most);
    return sum_chunks(rows, team_, K > 4 ? 8 : 2, [&](Index first, Index count) {
      first += skipped;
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
    if (cloud.count > kBlockRows) team_.checkpoint();
    const Refit refit = fold_chunks(
        cloud.padded(), team_, 4,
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

  // The least-squares line of a scatter, with its axes. None if its points coincide.
  [[nodiscard]] std::optional<TrialLine<D>> line_of(const Scatter<double, D>& scatter) const {
    auto moments = Moments<double, D>::plain(scatter);
    if (through_) moments = about(moments, through_->high, through_->low);
    return FITLINE_ISA::line_of(moments);
  }

  // Gives every point its prior weight, and takes the scatter.
  Scatter<double, D> weigh_plainly() {
    const TrialLine<D> any({cloud.point(0), {}}, {1});
    return reweigh(any, [](Pack, Pack) { return Pack(1.0); }).scatter;
  }

 private:
  Team& team_;
  std::optional<SplitPoint<double, D>> through_;
  Scatter<double, D> frame_ = Scatter<double, D>::empty();  // the last refit: the next one's frame
};

}  // namespace fitline::FITLINE_ISA
