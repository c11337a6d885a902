// Gives each point to its nearest track, and refits, until nothing changes. Each round lowers the
// total of the squared distances, truncated at the threshold. A track that another can stand in
// for is dropped, as is one that has lost too many points.
#pragma once

#include "solvers/finding/chance.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Assignment {
 public:
  Assignment(Scene<D>& scene, const FindOptions& options, std::vector<Track<D>> tracks)
      : scene_(scene), options_(options) {
    for (Track<D>& track : tracks) {
      const Index id = std::ssize(entries_);
      const bool robbed = std::erase_if(track.members, [&](const Member& member) {
                            return scene.owner[member.index] != id;
                          }) > 0;
      if (robbed && !scene.refit(track)) track.members.clear();
      entries_.push_back({std::move(track)});
    }
  }

  // The most populous first.
  std::vector<Track<D>> settle() {
    absorb_duplicates();
    for (Entry& entry : entries_) entry.moved = scene_.max_gap < kInfinity;
    iterate();
    for (; drop_redundant() || drop_weak(); ++passes_) iterate();
    std::vector<Track<D>> tracks;
    for (const std::int32_t id : by_count()) tracks.push_back(std::move(entries_[id].track));
    return tracks;
  }

 private:
  // After this many rounds, tracks only shed points, which must come to an end.
  static constexpr int kMostRounds = 60;
  static constexpr double kPrice = 2;  // of a line, in squared thresholds

  struct Entry {
    Track<D> track;
    std::vector<Member> claims = {};  // the points that it would take if it were alone
    bool moved = true;                // since it made them
  };

  [[nodiscard]] std::vector<std::int32_t> by_count() const {
    std::vector<std::int32_t> order;
    for (std::int32_t id = 0; id < std::ssize(entries_); ++id) {
      if (entries_[id].track.count() > 0) order.push_back(id);
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::int32_t id) { return entries_[id].track.count(); });
    return order;
  }

  static bool is_most(Index part, Index whole) { return 10 * part >= 8 * whole; }

  void drop(Entry& entry) { entry = {{entry.track.line, {}}, {}, false}; }

  // The points within some thresholds of the track, as far along it as those that `links` reach.
  template <class Links>
  void claim(Entry& entry, double thresholds, const Links& links) {
    const Track<D>& track = entry.track;
    const bool bounded = scene_.max_gap < kInfinity;
    entry.claims.clear();
    entry.moved = false;
    scene_.team.checkpoint();
    scene_.for_each_near(
        track.line, bounded ? track.span.widened(track.span.length() + scene_.max_gap) : Span(),
        thresholds * scene_.threshold,
        [&](const Member& member) { entry.claims.push_back(member); });
    if (!bounded) return;
    std::ranges::sort(entry.claims, {}, &Member::t);
    Span reach = track.span;
    for (const Member& member : entry.claims) {
      if (member.t > reach.high && member.t - reach.high <= scene_.max_gap && links(member))
        reach.high = member.t;
    }
    for (auto member = entry.claims.rbegin(); member != entry.claims.rend(); ++member) {
      if (member->t < reach.low && reach.low - member->t <= scene_.max_gap && links(*member))
        reach.low = member->t;
    }
    std::erase_if(entry.claims, [&](const Member& member) { return !reach.holds(member.t); });
  }

  // A track takes over any other that runs along it and fits the same line, such as the next dash.
  void absorb_duplicates() {
    const double limit2 = scene_.threshold * scene_.threshold;
    std::vector<Index> beside(entries_.size());
    std::vector<Index> inside(entries_.size());
    std::vector<std::int32_t> rivals;
    for (const std::int32_t id : by_count()) {
      for (Entry& entry = entries_[id]; entry.moved && entry.track.count() > 0;) {
        claim(entry, 4, [](const Member&) { return true; });
        rivals.clear();
        for (const Member& member : entry.claims) {
          const std::int32_t owner = scene_.owner[member.index];
          if (owner < 0 || owner == id || entries_[owner].track.count() == 0) continue;
          if (beside[owner]++ == 0) rivals.push_back(owner);
          inside[owner] += member.distance2 <= 2 * limit2 ? 1 : 0;  // takes in a pixel's step
        }
        std::erase_if(entry.claims,
                      [&](const Member& member) { return member.distance2 > limit2; });
        for (const std::int32_t rival : rivals) {
          const Index count = entries_[rival].track.count();
          const bool covered = is_most(std::exchange(inside[rival], 0), count);
          if (2 * std::exchange(beside[rival], 0) >= count && absorb(id, rival, covered))
            entry.moved = true;
        }
      }
    }
  }

  // The two must fit one line for the price of a line or, if the rival is `covered`, mostly
  // within its tube.
  bool absorb(std::int32_t id, std::int32_t rival, bool covered) {
    const Track<D>& other = entries_[rival].track;
    Track<D> both = entries_[id].track;
    const double limit2 = scene_.threshold * scene_.threshold;
    const double allowed = both.squares + other.squares + kPrice * limit2;
    both.members.insert(both.members.end(), other.members.begin(), other.members.end());
    if (!scene_.refit(both)) return false;
    const Index lost = std::ranges::count_if(both.members, [&](const Member& member) {
      return scene_.owner[member.index] == rival && member.distance2 > limit2;
    });
    if (both.squares > allowed && !(covered && 4 * lost <= other.count())) return false;
    for (const Member& member : other.members) scene_.owner[member.index] = id;
    entries_[id].track = std::move(both);
    drop(entries_[rival]);
    return true;
  }

  void iterate() {
    for (int round = 0; assign(round >= kMostRounds); ++round) {
    }
  }

  // Returns whether any track changed.
  bool assign(bool shedding) {
    const double limit2 = scene_.threshold * scene_.threshold;
    for (Entry& entry : entries_) {
      if (shedding || !entry.moved || entry.track.count() == 0) continue;
      claim(entry, 1, [&](const Member& member) {
        return scene_.owner[member.index] < 0 || member.distance2 < scene_.cost[member.index];
      });
    }
    std::ranges::fill(scene_.cost, kInfinity);
    std::ranges::fill(scene_.owner, -1);
    for (std::int32_t id = 0; id < std::ssize(entries_); ++id) {
      Entry& entry = entries_[id];
      if (shedding) {
        entry.claims = entry.track.members;
        std::erase_if(entry.claims,
                      [&](const Member& member) { return member.distance2 > limit2; });
        std::ranges::sort(entry.claims, {}, &Member::t);
        entry.moved = entry.track.count() > 0;
      }
      for (const Member& member : entry.claims) {
        if (!(member.distance2 < scene_.cost[member.index])) continue;
        scene_.cost[member.index] = member.distance2;
        scene_.owner[member.index] = id;
      }
    }

    bool changed = false;
    for (std::int32_t id = 0, count = static_cast<std::int32_t>(entries_.size()); id < count; ++id)
      changed = take_members(id) || changed;
    return changed;
  }

  // Returns whether anything changed. Where they have holes, it keeps the longest run.
  bool take_members(std::int32_t id) {
    if (entries_[id].track.count() == 0) return false;
    members_.clear();
    std::ranges::copy_if(entries_[id].claims, std::back_inserter(members_),
                         [&](const Member& member) { return scene_.owner[member.index] == id; });
    const std::span<Member> kept = longest_run(members_, scene_.max_gap);
    const bool holed = kept.size() < members_.size();
    for (auto first = members_.begin(); holed && first != members_.end();) {
      const std::span<Member> run(first, end_of_run(first, members_.end(), scene_.max_gap));
      if (run.data() != kept.data()) give_up(id, run);
      first += std::ssize(run);
    }

    Entry& entry = entries_[id];
    const auto is_own = [&](const Member& member) { return scene_.owner[member.index] == id; };
    if (holed)
      std::erase_if(entry.claims,
                    [&](const Member& member) { return scene_.owner[member.index] < 0; });
    if (entry.track.count() == std::ssize(kept) && std::ranges::all_of(entry.track.members, is_own))
      return holed;
    entry.track.members.assign(kept.begin(), kept.end());
    entry.moved = true;
    if (!refit(entry.track)) drop(entry);
    return true;
  }

  // The run may become a track, but not for ever: it could be dropped, and given up again.
  void give_up(std::int32_t id, std::span<const Member> run) {
    for (const Member& member : run) scene_.owner[member.index] = -1;
    if (passes_ >= 4) return;
    Track<D> track{
        entries_[id].track.line, {}, {run.begin(), run.end()}, 0, entries_[id].track.vetted};
    if (refit(track)) entries_.push_back({std::move(track)});
  }

  bool refit(Track<D>& track) {
    return track.count() >= (options_.min_count > 0 ? options_.min_count : 3) &&
           scene_.refit(track);
  }

  // Drops the tracks whose points would cost little more on others. Returns whether it dropped any.
  bool drop_redundant() {
    const double limit2 = scene_.threshold * scene_.threshold;
    std::vector<float> next_cost(scene_.owner.size(), 1);
    std::vector<std::int32_t> next_owner(scene_.owner.size(), -1);
    for (std::int32_t id = 0; id < std::ssize(entries_); ++id) {
      for (const Member& member : entries_[id].claims) {
        const auto cost = static_cast<float>(member.distance2 / limit2);
        if (scene_.owner[member.index] == id || cost >= next_cost[member.index]) continue;
        next_cost[member.index] = cost;
        next_owner[member.index] = id;
      }
    }

    bool dropped = false;
    const std::vector<std::int32_t> order = by_count();
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      const Track<D>& track = entries_[*id].track;
      double saving = -track.squares / limit2;
      Index covered = 0;
      for (const Member& member : track.members) {
        const std::int32_t other = next_owner[member.index];
        const bool has_other = other >= 0 && entries_[other].track.count() > 0;
        saving += has_other ? next_cost[member.index] : 1;
        covered += has_other ? 1 : 0;
      }
      const double price =
          (options_.min_count > 0 ? kPrice / 2 : kPrice) + 0.1 * static_cast<double>(track.count());
      if (saving >= price && !is_most(covered, track.count())) continue;
      drop(entries_[*id]);
      dropped = true;
    }
    return dropped;
  }

  // Returns whether it dropped any.
  bool drop_weak() {
    std::ranges::transform(scene_.owner, scene_.spent.begin(),
                           [](std::int32_t owner) { return owner >= 0; });
    ChanceTest<D> chance(scene_);
    const std::vector<std::int32_t> order = by_count();
    Index kept = 0;
    for (const std::int32_t id : order) {
      Track<D>& track = entries_[id].track;
      bool good = track.mean_square() < 0.99 * track.line.spread * track.line.spread &&
                  scene_.cone.admits(track.line.direction) && track.count() >= options_.min_count &&
                  (options_.max_lines == 0 || kept < options_.max_lines);
      if (good && options_.min_count == 0 && 10 * track.count() < 7 * track.vetted) {
        std::ranges::sort(track.members, {}, &Member::t);
        for (const Member& member : track.members) scene_.spent[member.index] = 0;
        good = chance.passes(track, track.members);
        for (const Member& member : track.members) scene_.spent[member.index] = good ? 1 : 0;
        track.vetted = track.count();
      }
      good ? void(++kept) : drop(entries_[id]);
    }
    return kept < std::ssize(order);
  }

  Scene<D>& scene_;
  const FindOptions& options_;
  std::vector<Entry> entries_;
  std::vector<Member> members_;
  int passes_ = 0;  // of dropping
};

}  // namespace fitline::FITLINE_ISA
