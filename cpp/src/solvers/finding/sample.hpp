// A few of a scene's points, and the best lines through pairs of them.
#pragma once

#include "platform/random.hpp"
#include "solvers/finding/scene.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Sample {
 public:
  struct Pair {
    double gain = 0;
    Index first = 0;
    Index second = 0;
  };

  Sample(const Scene<D>& scene, Index capacity)
      : scene_(scene), sample_(std::min(scene.cloud().count, capacity), false) {}

  [[nodiscard]] Index count() const { return sample_.count; }

  // Of a sampled point, in the scene.
  [[nodiscard]] std::uint32_t index(Index i) const { return sample_.place[i]; }

  // Takes at most `most`, evenly, of the scene's points that for_each(visit) visits.
  template <class ForEach>
  void take(Index most, const ForEach& for_each) {
    Index offered = 0;
    for_each([&](std::uint32_t) { ++offered; });
    sample_.count = 0;
    Index credit = 0;
    for_each([&](std::uint32_t index) {
      credit += std::min(most, offered);
      if (credit < offered) return;
      credit -= offered;
      UNROLLED_FOR (int j = 0; j < D; ++j)
        sample_.plane[j][sample_.count] = scene_.cloud().plane[j][index];
      sample_.place[sample_.count++] = index;
    });
    for (int j = 0; j < D; ++j) std::fill_n(sample_.plane[j] + sample_.count, kLanes, kNaN);
  }

  // Fills `best` with the pairs whose lines gain most within `radius`, the best first.
  void draw(Random& random, Index trials, double radius, std::span<Pair> best) const {
    for (Index trial = 0; trial < trials; ++trial) {
      Pair pair{0, random.below(count()), random.below(count())};
      const auto line = line_through(pair);
      if (!line || !scene_.cone.admits(line->direction)) continue;
      pair.gain = gain_of(*line, radius * radius);
      if (pair.gain <= best.back().gain) continue;
      best.back() = pair;
      std::ranges::sort(best, std::greater(), &Pair::gain);
      if (pair.gain > 0.6 * static_cast<double>(count())) break;  // no other can do much better
    }
  }

  // The pair's line, over the stretch of the sample that is near it. None if under `least` are.
  [[nodiscard]] std::optional<Track<D>> seed(const Pair& pair, Index least) const {
    const auto line = line_through(pair);
    Span span = {kInfinity, -kInfinity};
    for (Index i = 0; line && i < count(); ++i) {
      if (line->distance2(sample_.point(i)) > scene_.threshold * scene_.threshold) continue;
      const double t = line->coordinate(sample_.point(i));
      span = {min(span.low, t), max(span.high, t)};
      --least;
    }
    if (!line || least > 0) return std::nullopt;
    return Track<D>{*line, span.widened(scene_.threshold)};
  }

 private:
  [[nodiscard]] std::optional<TrialLine<D>> line_through(const Pair& pair) const {
    return line_joining<D>(sample_.point(pair.first), sample_.point(pair.second));
  }

  // What the line would take off the sample's truncated cost, in units of limit2.
  [[nodiscard]] double gain_of(const TrialLine<D>& line, double limit2) const {
    const Planes<double, D> points = sample_.reader();
    Pack gain = 0.0;
    for (Index i = 0; i < sample_.count; i += kLanes) {
      const Pack room = limit2 - line.distance2(points.load(i));
      gain += select(room > 0.0, room, 0.0);
    }
    return xsimd::reduce_add(gain) / limit2;
  }

  const Scene<D>& scene_;
  Cloud<D> sample_;
};

}  // namespace fitline::FITLINE_ISA
