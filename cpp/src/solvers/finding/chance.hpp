// Whether a track has more points than chance would give it.
//
// If the points are locally uniform, each one in the track's tube or in a shell around it falls in
// the tube with a probability that the two areas give. So the test is binomial, and needs no
// estimate of the cloud's density. Only the fullest side of the shell is used, so that the edge of
// a cloud, or a plane in space, is no line. Any pair of points might have been tried.
#pragma once

#include <numbers>

#include "solvers/cholesky.hpp"
#include "solvers/finding/scene.hpp"

namespace fitline::FITLINE_ISA {

// Some points beside a tube, and the area that they lie in, over the tube's.
struct Background {
  double count;
  double area;

  // The number that the tube would hold at that density.
  [[nodiscard]] double expected() const { return count / area; }

  // Minus the logarithm of the chance of `inside` points or more in the tube (Chernoff's bound).
  [[nodiscard]] double surprise(double inside) const {
    if (inside <= expected()) return 0;
    const double mean = (inside + count) / (1 + area);
    return inside * std::log(inside / mean) +
           (count > 0 ? count * std::log(count / (mean * area)) : 0);
  }
};

// Offsets across a line, in thresholds.
template <int D>
using Beside = std::vector<Vec<double, D - 1>>;

// The fuller half of a shell and, in space, its fullest strip. The less favourable counts.
struct Shell {
  Background half;
  Background strip;

  [[nodiscard]] Background fuller() const {
    return strip.expected() > half.expected() ? strip : half;
  }
  [[nodiscard]] double surprise(double inside) const {
    return min(half.surprise(inside), strip.surprise(inside));
  }
};

// Of the points from `inner` to `outer`, around a tube of radius `core`.
template <int D>
Shell shell_of(const Beside<D>& points, double inner, double outer, double core = 1) {
  const double strip_area = (outer - inner) / (2 * core);
  const auto for_each = [&](const auto& visit) {
    for (const auto& point : points) {
      if (dot(point, point) > inner * inner && dot(point, point) <= outer * outer) visit(point);
    }
  };
  Vec<double, 2> sides = {};
  if constexpr (D == 2) {
    for_each([&](const Vec<double, 1>& point) { ++sides[point[0] < 0 ? 0 : 1]; });
    const Background side = {max(sides[0], sides[1]), strip_area};
    return {side, side};
  } else {
    Vec<double, 3> squares = {};
    for_each(
        [&](const Vec<double, 2>& point) { add_square(squares, 1 / dot(point, point), point); });
    const Vec<double, 2> axis = eigen2(squares).major;
    Vec<double, 2> strips = {};
    for_each([&](const Vec<double, 2>& point) {
      const int side = dot(point, axis) < 0 ? 0 : 1;
      ++sides[side];
      strips[side] += abs(cross(point, axis)[0]) <= core ? 1 : 0;
    });
    // The strip was aimed at the points, so one of them proves nothing.
    return {{max(sides[0], sides[1]), (outer * outer - inner * inner) / (2 * core * core)},
            {max(max(strips[0], strips[1]) - 1, 0.0), strip_area}};
  }
}

template <int D>
class ChanceTest {
 public:
  explicit ChanceTest(const Scene<D>& scene)
      : scene_(scene),
        needed_(2 * std::log(static_cast<double>(scene.cloud().count))),
        reach_(sqrt(scene.tree().node(0).box.diagonal2()) / scene.threshold) {}

  // `evidence` are the members that count, in order along the track.
  bool passes(const Track<D>& track, std::vector<Member> evidence) {
    // The lines that meet it at its ends are no background.
    span_ = track.span.widened(-min(scene_.threshold, track.span.length() / 8));
    std::erase_if(evidence, [&](const Member& member) { return scene_.repeat[member.index] != 0; });
    // Any two places lie on a line, however many points each has.
    const double width = 4 * track.noise();
    const Index at_ends = std::ranges::count_if(
        evidence, [&](const Member& member) { return !span_.holds(member.t); });
    const Index discount = std::max(two_fullest_places(evidence, width), at_ends);
    const auto within = [&](double core) {
      const double limit = core * scene_.threshold;
      return static_cast<double>(
          std::ranges::count_if(
              evidence, [=](const Member& member) { return member.distance2 <= limit * limit; }) -
          discount);
    };
    const auto inside = static_cast<double>(std::ssize(evidence) - discount);
    if (inside < 1) return false;

    // Narrow shells leave out the tracks that run close by.
    look(track, kOuter);
    for (const auto& [core, outer] :
         {std::pair(1.0, 2.0), {0.5, 1.0}, {0.5, 1.5}, {0.5, 2.0}, {0.25, 0.75}}) {
      if (shell_of<D>(beside_, core, outer, core).surprise(within(core)) >= needed_) return true;
    }
    // A wide shell would overlook a band that is a little wider than the tube.
    const Background close = shell_of<D>(beside_, 1, 3).fuller();
    if (close.count >= 3 && close.surprise(inside) < needed_ / 2 - 2) return false;
    const double surprise = shell_of<D>(beside_, kInner, kOuter).surprise(inside);
    if (surprise >= needed_) return true;

    // A wider shell has more power, if the cloud is as dense there.
    const auto far = [](const auto& point) { return dot(point, point) > kInner * kInner; };
    if (std::ranges::count_if(beside_, far) >= kEnough) {
      if (surprise < 0.7 * needed_) return false;
      look(track, 3 * kOuter);
      return shell_of<D>(beside_, kInner, 3 * kOuter).surprise(inside) >= needed_;
    }
    double outer = kOuter;
    while (std::ranges::count_if(beside_, far) < kEnough && outer < reach_)
      look(track, outer = min(outer * (std::ranges::none_of(beside_, far) ? 16 : 4), reach_));
    std::erase_if(beside_, std::not_fn(far));
    const Index kept = std::min<Index>(std::ssize(beside_), kEnough);
    const auto size = [](const auto& point) { return dot(point, point); };
    std::ranges::partial_sort(beside_, beside_.begin() + kept, {}, size);
    // The nearest of them may all belong to one far line, and leave the space before it empty.
    if (kept > 0 &&
        shell_of<D>(beside_, kInner, sqrt(size(beside_[0])) * (1 + 0x1p-20)).surprise(inside) >=
            needed_ + 4)
      return true;
    // Where the cloud has too few points to tell, its surroundings count as empty.
    const double empty = kEmptyReach * static_cast<double>(kEnough - kept) / kEnough;
    outer = max(max(kOuter, empty), kept > 0 ? sqrt(size(beside_[kept - 1])) * (1 + 0x1p-20) : 0);
    return shell_of<D>(beside_, kInner, outer).surprise(inside) >= needed_;
  }

 private:
  // These three are in thresholds. The track's own tails lie within kInner.
  static constexpr double kInner = 2;
  static constexpr double kOuter = 6;
  static constexpr double kEmptyReach = 32;
  static constexpr Index kEnough = 24;

  void look(const Track<D>& track, double outer) {
    beside_.clear();
    const double threshold = scene_.threshold;
    scene_.for_each_near(track.line, span_, outer * threshold, [&](Near<D> near) {
      if (scene_.spent[near.index] != 0 || scene_.repeat[near.index] != 0) return;
      for (double& offset : near.across) offset /= threshold;
      beside_.push_back(near.across);
    });
  }

  static Index two_fullest_places(std::span<const Member> places, double width) {
    Index best = 0;
    Index best_before = 0;  // of one stretch that ends before this one starts
    for (Index last = 0, first = 0, earlier = 0; last < std::ssize(places); ++last) {
      for (; places[last].t - places[first].t > width; ++first) {
        while (places[first].t - places[earlier].t > width) ++earlier;
        best_before = std::max(best_before, first - earlier + 1);
      }
      best = std::max(best, best_before + last - first + 1);
    }
    return best;
  }

  const Scene<D>& scene_;
  double needed_;
  double reach_;  // that takes in the whole cloud
  Span span_;     // that the shells cover
  Beside<D> beside_;
};

}  // namespace fitline::FITLINE_ISA
