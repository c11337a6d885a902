// From a short stretch of line to a whole track.
//
// A track takes the points that are nearer to it than to their present line, and refits, and
// reaches further. So it follows its own points, where the best line of the whole cloud may cut
// across several tracks.
#pragma once

#include "solvers/finding/chance.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Growth {
 public:
  explicit Growth(Scene<D>& scene) : scene_(scene) {}

  // The result's members are in order along it. It has none if the seed does not stand out.
  Track<D> grow(Track<D> track) {
    track.members.clear();
    for (int round = 0; round < kMostRounds; ++round) {
      if (track.count() > kBlockRows) scene_.team.checkpoint();
      const double reach = round == 0 ? 0 : max(2 * track.span.length(), 2 * scene_.threshold);
      Track<D> next{track.line, track.span};
      if (!extend(next, reach) || !scene_.refit(next)) break;
      const bool settled = round > 0 && next.count() <= track.count() + track.count() / 64;
      track = std::move(next);
      if (settled) break;
    }
    std::ranges::sort(track.members, {}, &Member::t);
    return track;
  }

  // Where the quarters of a track fit their own lines far better, it runs from one true track to
  // another. Those quarters are then better seeds, and these are they, the straightest first.
  std::vector<Track<D>> straighter_parts(const Track<D>& track) {
    constexpr Index kParts = 4;
    const double price = scene_.threshold * scene_.threshold;
    if (track.count() < 3 * kParts || track.squares < price) return {};
    std::vector<Track<D>> parts;
    double squares = 0;
    for (Index i = 0; i < kParts; ++i) {
      const auto at = [&](Index part) {
        return track.members.begin() + track.count() * part / kParts;
      };
      if (!scene_.refit(parts.emplace_back(Track<D>{track.line, {}, {at(i), at(i + 1)}})))
        return {};
      squares += parts.back().squares;
    }
    const auto count = static_cast<double>(track.count());
    const double unbiased = squares * (count - 2) / (count - 2 * kParts);
    if (track.squares - unbiased < max(price, 0.3 * track.squares)) return {};
    std::ranges::sort(parts, {}, [](const Track<D>& part) { return part.squares; });
    return parts;
  }

 private:
  static constexpr int kMostRounds = 40;
  static constexpr double kLeastContrast = 1.3;

  // Gives the track its members, out to `reach` beyond its span. Returns whether they stand out.
  bool extend(Track<D>& track, double reach) {
    const double threshold = scene_.threshold;
    std::vector<Member>& members = track.members;
    near_.clear();
    scene_.for_each_near(track.line, track.span.widened(reach), 2 * threshold,
                         [&](const Near<D>& near) {
                           if (near.distance2 <= scene_.cost[near.index]) members.push_back(near);
                           if (near.distance2 > threshold * threshold / 4 &&
                               scene_.spent[near.index] == 0 && scene_.repeat[near.index] == 0)
                             near_.push_back(near);
                         });
    const auto is_inside = [&](const Member& member) { return track.span.holds(member.t); };
    const std::span<Member> outside(std::partition(members.begin(), members.end(), is_inside),
                                    members.end());
    const double length = max(track.span.length(), threshold);
    const double own = static_cast<double>(members.size() - outside.size()) / length;
    const double background = side_of(Span()).expected() / (length + 2 * reach);
    std::ranges::sort(outside, {}, &Member::t);
    const Span span = dense_span(outside, track.span, max(0.25 * own, sqrt(own * background)));
    std::erase_if(members, [&](const Member& member) { return !span.holds(member.t); });
    keep_longest_run(members, scene_.max_gap);
    // A narrower tube may stand out where another track runs close by.
    const auto stands_out = [&](double core) {
      const Index fresh = std::ranges::count_if(members, [&](const Member& member) {
        return scene_.spent[member.index] == 0 &&
               member.distance2 <= core * core * threshold * threshold;
      });
      const Background side = side_of(span, core);
      return 8 * fresh >= track.count() &&
             static_cast<double>(fresh) >=
                 2 + kLeastContrast * (side.count - sqrt(side.count)) / side.area;
    };
    return stands_out(1) || (track.count() >= 16 && stands_out(0.5));
  }

  Background side_of(Span span, double core = 1) {
    beside_.clear();
    for (Near<D> near : near_) {
      for (double& offset : near.across) offset /= scene_.threshold;
      if (span.holds(near.t)) beside_.push_back(near.across);
    }
    return shell_of<D>(beside_, core, 2 * core, core).fuller();
  }

  // Moves each end to where the points passed most exceed `rate` times the length passed.
  static Span dense_span(std::span<const Member> outside, Span span, double rate) {
    const auto furthest = [&](auto first, const auto& last, double from) {
      double best = 0;
      double end = from;
      for (double count = 1; first != last; ++first, ++count) {
        const double excess = count - rate * abs(first->t - from);
        if (excess > best) end = first->t;
        best = max(best, excess);
      }
      return end;
    };
    const auto above = std::ranges::upper_bound(outside, span.high, {}, &Member::t);
    return {furthest(std::reverse_iterator(above), outside.rend(), span.low),
            furthest(above, outside.end(), span.high)};
  }

  Scene<D>& scene_;
  std::vector<Near<D>> near_;
  Beside<D> beside_;
};

}  // namespace fitline::FITLINE_ISA
