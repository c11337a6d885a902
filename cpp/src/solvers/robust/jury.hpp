// Who has a say in where a robust fit starts.
#pragma once

#include <map>
#include <optional>

#include "input/cloud.hpp"
#include "platform/order_statistics.hpp"
#include "platform/random.hpp"

namespace fitline::FITLINE_ISA {

// The points that trial lines are judged on: all of a small cloud, or else a sample.
//
// Under weights, points vote in proportion to them, or the many that hardly count would outvote the
// few that do. Votes are capped at the upper quartile, so that a few heavy outliers cannot win.
template <int D>
class Jury {
 public:
  explicit Jury(const Cloud<D>& cloud) : cloud_(cloud), votes_(static_cast<double>(cloud.count)) {
    const auto [lightest, heaviest] = std::minmax_element(cloud.prior, cloud.prior + cloud.count);
    const bool even = *lightest == *heaviest;
    full_vote_ = even ? *heaviest : upper_quartile();
    for (Index i = 0; i < cloud.count && !even; ++i) votes_ -= 1 - vote(cloud.prior[i]);
    if (!even || cloud.count > kMostPoints)
      sample_ = draw_sample(std::min(kMostPoints, 4 * cloud.count), even);
    thin_repeats();
  }

  [[nodiscard]] const Cloud<D>& points() const { return sample_ ? *sample_ : cloud_; }

  // How many points of full vote it stands for.
  [[nodiscard]] double votes() const { return votes_; }

  // Whether some place was repeated so often that its say was cut.
  [[nodiscard]] bool thinned() const { return thinned_; }

  template <class V>
  [[nodiscard]] FITLINE_INLINE V vote(V prior) const {
    return min(prior * V(1 / full_vote_), V(1));
  }

 private:
  static constexpr Index kMostPoints = 1024;

  [[nodiscard]] double upper_quartile() const {
    const Index count = cloud_.count;
    std::copy_n(cloud_.prior, count, cloud_.weight);
    const Index rank = std::max<Index>(0, std::min(count - 5, 3 * count / 4));
    return max(select_rank(cloud_.weight, count, rank), std::numeric_limits<double>::min());
  }

  // One point from each of `size` equal shares of the votes.
  [[nodiscard]] Cloud<D> draw_sample(Index size, bool even) const {
    Cloud<D> sample(size, true);
    Random random(1);
    Index chosen = 0;
    double passed = vote(cloud_.prior[0]);
    for (Index i = 0; i < size; ++i) {
      const auto place = static_cast<double>(i * 1024 + random.below(1024)) /
                         static_cast<double>(size * 1024) * votes_;
      if (even) chosen = static_cast<Index>(place);
      while (!even && passed <= place && chosen + 1 < cloud_.count)
        passed += vote(cloud_.prior[++chosen]);
      for (int j = 0; j < D; ++j) sample.plane[j][i] = cloud_.plane[j][chosen];
      sample.prior[i] = cloud_.prior[chosen];
    }
    sample.count = size;
    sample.pad();
    return sample;
  }

  // Whether some place may be repeated more than `most` times.
  [[nodiscard]] bool may_repeat(Index most) const {
    std::array<std::uint16_t, 512> counts = {};
    for (Index i = 0; i < points().count; ++i) {
      std::uint64_t hash = 0;
      for (const double* plane : points().plane)
        hash = (std::rotl(hash, 21) ^ to_bits(plane[i] + 0.0)) * 0x9E3779B97F4A7C15U;
      if (++counts[hash >> 55U] > most) return true;
    }
    return false;
  }

  // Any line passes through a place that is repeated, such as a scanner's code for "no return", and
  // some line through any two. So none counts for more than the third most common, or than 5%.
  void thin_repeats() {
    const Cloud<D>& all = points();
    Index most = std::max<Index>(2, all.count / 20);
    if (!may_repeat(most)) return;
    std::map<Vec<double, D>, Index> counts;
    for (Index i = 0; i < all.count; ++i) ++counts[all.point(i)];
    std::array<Index, 4> commonest = {};
    for (const auto& [place, count] : counts) {
      commonest.back() = count;
      std::ranges::sort(commonest, std::greater());
    }
    most = std::max(most, commonest[2]);
    if (commonest[0] <= most) return;
    Cloud<D> kept(all.count, true);
    for (Index i = 0; i < all.count; ++i) {
      if (counts[all.point(i)]-- > most) continue;
      for (int j = 0; j < D; ++j) kept.plane[j][kept.count] = all.plane[j][i];
      kept.prior[kept.count++] = all.prior[i];
    }
    kept.pad();
    votes_ *= static_cast<double>(kept.count) / static_cast<double>(all.count);
    sample_ = std::move(kept);
    thinned_ = true;
  }

  const Cloud<D>& cloud_;
  double votes_;
  bool thinned_ = false;
  std::optional<Cloud<D>> sample_;
  double full_vote_;
};

}  // namespace fitline::FITLINE_ISA
