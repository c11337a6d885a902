// Finds tracks: in each node of the k-d tree, from the leaves up, it draws pairs of points that no
// track accounts for, and grows the best of them. So a short line is found among its neighbours,
// and a sparse one among what is left of the whole cloud.
#pragma once

#include "solvers/finding/growth.hpp"
#include "solvers/finding/sample.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Seeding {
 public:
  Seeding(Scene<D>& scene, const FindOptions& options)
      : scene_(scene),
        growth_(scene),
        chance_(scene),
        min_count_(options.min_count),
        random_(options.seed),
        sample_(scene, kRootEffort.points),
        surroundings_(scene, kSwapEffort.points),
        tried_(scene.cloud().count) {}

  std::vector<Track<D>> find() {
    std::vector<std::uint32_t> sizes;
    for (Index size = KdTree<D>::kLeafPoints; size < scene_.cloud().count; size *= 4)
      sizes.push_back(size);
    sizes.push_back(scene_.cloud().count);
    for (const std::uint32_t size : sizes) search_level(size);
    // Tracks that only `min_count` admits come last, and the largest first, or they would take
    // the points of better ones.
    counting_ = true;
    for (auto size = sizes.rbegin(); min_count_ > 0 && size != sizes.rend(); ++size)
      search_level(*size);
    return std::move(tracks_);
  }

 private:
  struct Effort {
    Index points;
    Index trials;
  };
  static constexpr Effort kNodeEffort = {512, 512};
  static constexpr Effort kRootEffort = {2048, 16'384};
  static constexpr Effort kSwapEffort = {256, 48};

  using Pair = typename Sample<D>::Pair;

  void search_level(std::uint32_t size) {
    std::ranges::fill(tried_, 0);
    for (const std::uint32_t id : scene_.tree().cut(size)) {
      // In a node no wider than a tube, all directions are alike.
      if (id != 0 &&
          scene_.tree().node(id).box.diagonal2() < 16 * scene_.threshold * scene_.threshold)
        continue;
      while (search_node(id)) {
      }
    }
  }

  // Returns whether it is worth searching again.
  bool search_node(std::uint32_t id) {
    const Effort effort = id == 0 ? kRootEffort : kNodeEffort;
    const auto& node = scene_.tree().node(id);
    sample_.take(effort.points, [&](const auto& visit) {
      for (std::uint32_t index = node.first; index < node.first + node.count; ++index) {
        if (is_open(index)) visit(index);
      }
    });
    const Index count = sample_.count();
    const Index least = counting_ ? 2 : 3;
    if (count < least) return false;
    scene_.team.checkpoint();

    std::array<Pair, 4> best = {};
    const auto kept = std::span(best).first(id == 0 ? 4 : (count > 32 ? 2 : 1));
    const Index trials = id == 0 ? std::max(count * count / 24, 8 * count) : count;
    sample_.draw(random_, std::min(trials, effort.trials), scene_.threshold, kept);
    const std::size_t before = tracks_.size();
    for (const Pair& pair : kept) {
      if (!is_open(sample_.index(pair.first)) || !is_open(sample_.index(pair.second))) continue;
      if (const auto seed = sample_.seed(pair, least)) try_seed(*seed);
    }
    return tracks_.size() > before;
  }

  [[nodiscard]] bool is_open(std::uint32_t index) const {
    return scene_.spent[index] == 0 && scene_.repeat[index] == 0 && tried_[index] == 0;
  }

  void try_seed(const Track<D>& seed) {
    Track<D> track = counting_ ? whole_line(seed) : growth_.grow(seed);
    for (const Track<D>& rival : rivals_of(track)) {
      Track<D> other = growth_.grow(rival);
      if (other.count() > 0 && other.mean_square() < 0.7 * track.mean_square() &&
          growth_.straighter_parts(other).empty() && is_good(other)) {
        return accept(std::move(other));
      }
    }
    if (is_good(track)) return accept(std::move(track));
    for (const Member& member : track.members) tried_[member.index] = 1;
  }

  // Seeds for a track to swap this one for. One that cuts across true tracks holds more points than
  // any of them, but they fill its tube, so a narrower tube prefers a true one.
  std::vector<Track<D>> rivals_of(const Track<D>& track) {
    const double threshold = scene_.threshold;
    std::vector<Track<D>> rivals = growth_.straighter_parts(track);
    if (track.count() < 24 || track.mean_square() < 0.15 * threshold * threshold) return rivals;
    surroundings_.take(kSwapEffort.points, [&](const auto& visit) {
      scene_.for_each_near(track.line, track.span, 2 * threshold, [&](const Member& near) {
        if (scene_.spent[near.index] == 0) visit(near.index);
      });
    });
    Pair best;
    if (surroundings_.count() > 2)
      surroundings_.draw(random_, kSwapEffort.trials, threshold / 2, {&best, 1});
    if (best.gain == 0) return rivals;
    if (const auto seed = surroundings_.seed(best, 3)) rivals.push_back(*seed);
    return rivals;
  }

  // Where only the count matters, a track takes all that it can, however thinly spread.
  Track<D> whole_line(Track<D> track) {
    for (Index before = -1; track.count() > before;) {
      before = track.count();
      track.members.clear();
      const Span span = scene_.max_gap < kInfinity
                            ? track.span.widened(track.span.length() + scene_.max_gap)
                            : Span();
      scene_.for_each_near(track.line, span, scene_.threshold, [&](const Member& member) {
        if (member.distance2 <= scene_.cost[member.index]) track.members.push_back(member);
      });
      keep_longest_run(track.members, scene_.max_gap);
      if (!scene_.refit(track)) return {track.line, {}};
    }
    std::ranges::sort(track.members, {}, &Member::t);
    return track;
  }

  bool is_good(const Track<D>& track) {
    evidence_.clear();
    for (const Member& member : track.members) {
      if (scene_.spent[member.index] == 0) evidence_.push_back(member);
    }
    if (evidence_.size() < 2 || !scene_.cone.admits(track.line.direction)) return false;
    if (!counting_) return chance_.passes(track, evidence_);
    return track.count() >= min_count_ && 2 * std::ssize(evidence_) >= min_count_;
  }

  void accept(Track<D> track) {
    const double threshold = scene_.threshold;
    for (const Member& member : track.members) {
      scene_.cost[member.index] = min(member.distance2, scene_.cost[member.index]);
      scene_.owner[member.index] = static_cast<std::int32_t>(tracks_.size());
      scene_.spent[member.index] = 1;
    }
    // The tails of its noise would pass for tracks beside it.
    const double tails = 4.5 * track.noise();
    if (!counting_ || track.count() > 2 * min_count_) {
      scene_.for_each_near(track.line, track.span, max(tails, threshold),
                           [&](const Member& near) { scene_.spent[near.index] = 1; });
    }
    track.vetted = track.count();
    tracks_.push_back(std::move(track));
  }

  Scene<D>& scene_;
  Growth<D> growth_;
  ChanceTest<D> chance_;
  Index min_count_;
  bool counting_ = false;  // `min_count` stands in for the test against chance
  Random random_;
  Sample<D> sample_;
  Sample<D> surroundings_;
  std::vector<std::uint8_t> tried_;  // in a track that failed at this level
  std::vector<Member> evidence_;
  std::vector<Track<D>> tracks_;
};

}  // namespace fitline::FITLINE_ISA
