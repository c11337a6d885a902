// The points that lines are sought in: which lie near a line, and which line has each so far.
#pragma once

#include "input/gather.hpp"
#include "moments/sheared_sums.hpp"
#include "selections/kdtree.hpp"
#include "solvers/finding/finding.hpp"

namespace fitline::FITLINE_ISA {

struct Span {
  double low = -kInfinity;
  double high = kInfinity;

  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] Span widened(double by) const { return {low - by, high + by}; }
  [[nodiscard]] bool holds(double t) const { return t >= low && t <= high; }
};

// A point that a line takes in.
struct Member {
  double t;
  double distance2;
  std::uint32_t index;
};

template <int D>
struct Near : Member {
  Vec<double, D - 1> across;
};

// A line, and the stretch of it that its members cover.
template <int D>
struct Track {
  TrialLine<D> line;
  Span span;
  std::vector<Member> members = {};
  double squares = 0;  // of their distances
  Index vetted = 0;    // its count when it passed the test against chance

  [[nodiscard]] Index count() const { return std::ssize(members); }
  [[nodiscard]] double mean_square() const { return squares / static_cast<double>(count()); }
  // Along each axis across the line.
  [[nodiscard]] double noise() const { return sqrt(mean_square() / (D - 1)); }
};

// Of members in order along a line: where the run that starts at `first` ends.
inline auto end_of_run(auto first, auto last, double max_gap) {
  const auto hole = std::adjacent_find(
      first, last, [=](const Member& a, const Member& b) { return b.t - a.t > max_gap; });
  return hole == last ? last : hole + 1;
}

// The most populous.
inline std::span<Member> longest_run(std::span<Member> members, double max_gap) {
  if (max_gap == kInfinity) return members;
  std::span<Member> longest;
  for (auto first = members.begin(); first != members.end();) {
    const auto last = end_of_run(first, members.end(), max_gap);
    if (last - first > std::ssize(longest)) longest = {first, last};
    first = last;
  }
  return longest;
}

inline void keep_longest_run(std::vector<Member>& members, double max_gap) {
  if (max_gap == kInfinity) return;
  std::ranges::sort(members, {}, &Member::t);
  const std::span<Member> longest = longest_run(members, max_gap);
  members = std::vector(longest.begin(), longest.end());
}

template <int D>
class Scene {
 public:
  Scene(const FindOptions& options, Cloud<D> given, Team& call_team)
      : threshold(cloud_threshold(given, options.threshold)),
        max_gap(options.max_gap / given.placement.unit),
        cone(options.cone),
        team(call_team),
        cost(given.count, threshold * threshold),
        owner(given.count, -1),
        spent(given.count),
        repeat(given.count),
        prior_(priors_by_place(given)),
        tree_(std::move(given), call_team) {
    mark_repeats(0);
  }

  double threshold;
  double max_gap;
  ConeTest<D> cone;
  Team& team;
  std::vector<double> cost;         // the squared distance from its line, or the threshold's square
  std::vector<std::int32_t> owner;  // or -1
  std::vector<std::uint8_t> spent;  // a line accounts for it, so it is no evidence of another
  std::vector<std::uint8_t> repeat;  // of another point, which is the only evidence of their place

  [[nodiscard]] const KdTree<D>& tree() const { return tree_; }
  [[nodiscard]] const Cloud<D>& cloud() const { return tree_.cloud(); }

  // Calls visit(Near) for each point within `radius` of that stretch of the line.
  template <class Visit>
  void for_each_near(const TrialLine<D>& line, Span span, double radius, const Visit& visit) const {
    std::array<std::uint32_t, 128> open;  // the tree is shallower
    open[0] = 0;
    for (int depth = 1; depth > 0;) {
      const auto& node = tree_.node(open[--depth]);
      if (!may_touch(node.box, line, span, radius)) continue;
      if (node.count > kScanned) {
        open[depth++] = node.children + 1;
        open[depth++] = node.children;
        continue;
      }
      const Planes<double, D> points = cloud().reader(node.first);
      for (std::uint32_t i = 0; i < node.count; i += kLanes) {
        const Offsets<D> at = line.offsets(points.load(i));
        const PackMask near =
            at.distance2 <= radius * radius && at.along >= span.low && at.along <= span.high;
        if (any(near)) visit_lanes(at, near && first_lanes(node.count - i), node.first + i, visit);
      }
    }
  }

  Scatter<double, D> scatter_of(std::span<const Member> members) {
    auto scatter = Scatter<double, D>::empty(cloud().point(members.front().index));
    for (std::size_t done = 0; done < members.size(); done += kBlockRows) {
      const auto part =
          members.subspan(done, std::min<std::size_t>(kBlockRows, members.size() - done));
      WeightedPoints<D> points{
          {}, {}, (*copy_)[D].data(), ceil_div(std::ssize(part), kLanes) * kLanes};
      for (Index i = 0; i < points.count; ++i) {
        const std::uint32_t index = part[std::min<Index>(i, std::ssize(part) - 1)].index;
        UNROLLED_FOR (int j = 0; j < D; ++j) (*copy_)[j][i] = cloud().plane[j][index];
        (*copy_)[D][i] =
            i >= std::ssize(part) ? 0 : (prior_.empty() ? 1 : prior_[cloud().place[index]]);
      }
      UNROLLED_FOR (int j = 0; j < D; ++j) points.reader.plane[j] = (*copy_)[j].data();
      const Scatter<double, D> own = settle(points, scatter);
      done == 0 ? void(scatter = own) : merge(scatter, own);
    }
    return scatter;
  }

  // Fits the track to its members, and measures them by the new line. Returns whether it could.
  bool refit(Track<D>& track) {
    const auto line = track.count() < 2
                          ? std::nullopt
                          : line_of(Moments<double, D>::plain(scatter_of(track.members)));
    if (!line) return false;
    track.line = *line;
    track.span = {kInfinity, -kInfinity};
    track.squares = 0;
    for (Member& member : track.members) {
      const Vec<double, D> point = cloud().point(member.index);
      member.t = line->coordinate(point);
      member.distance2 = line->distance2(point);
      track.span = {min(track.span.low, member.t), max(track.span.high, member.t)};
      track.squares += member.distance2;
    }
    // The ends must stay inside, whatever the rounding.
    track.span = track.span.widened(16 * kEpsilon * track.span.length());
    return true;
  }

 private:
  static constexpr std::uint32_t kScanned = 96;  // a smaller node is quicker to scan than to open

  void mark_repeats(std::uint32_t id) {
    const auto& node = tree_.node(id);
    if (node.box.low == node.box.high) {
      std::fill_n(repeat.begin() + node.first + 1, node.count - 1, 1);
    } else if (node.children != 0) {
      mark_repeats(node.children);
      mark_repeats(node.children + 1);
    } else {
      const double* x = cloud().plane[0];
      for (std::uint32_t i = node.first + 1; i < node.first + node.count; ++i) {
        for (std::uint32_t k = node.first; k < i; ++k) {
          if (x[k] == x[i] && cloud().point(k) == cloud().point(i)) repeat[i] = 1;
        }
      }
    }
  }

  static std::vector<double> priors_by_place(const Cloud<D>& cloud) {
    if (std::all_of(cloud.prior, cloud.prior + cloud.count,
                    [](double prior) { return prior == 1; }))
      return {};
    std::vector<double> priors(cloud.place[cloud.count - 1] + 1);
    for (Index i = 0; i < cloud.count; ++i) priors[cloud.place[i]] = cloud.prior[i];
    return priors;
  }

  FITLINE_INLINE static bool may_touch(const Box<double, D>& box, const TrialLine<D>& line,
                                       Span span, double radius) {
    const auto overlaps = [&](const Vec<double, D>& axis, double low,
                              double high) FITLINE_INLINE_LAMBDA {
      double least = 0;
      double most = 0;
      UNROLLED_FOR (int j = 0; j < D; ++j) {
        const double a = ((box.low[j] - line.point.high[j]) - line.point.low[j]) * axis[j];
        const double b = ((box.high[j] - line.point.high[j]) - line.point.low[j]) * axis[j];
        least += min(a, b);
        most += max(a, b);
      }
      return least <= high && most >= low;
    };
    return overlaps(line.across[0], -radius, radius) &&
           overlaps(line.direction, span.low, span.high) &&
           (D == 2 || overlaps(line.across.back(), -radius, radius));
  }

  template <class Visit>
  FITLINE_INLINE static void visit_lanes(const Offsets<D>& at, PackMask near, std::uint32_t first,
                                         const Visit& visit) {
    const auto along = to_lanes(at.along);
    const auto distance2 = to_lanes(at.distance2);
    const std::array across = {to_lanes(at.across[0]), to_lanes(at.across.back())};
    for (auto lanes = near.mask(); lanes != 0; lanes &= lanes - 1) {
      const int lane = std::countr_zero(lanes);
      Near<D> point{{along[lane], distance2[lane], first + lane}, {}};
      UNROLLED_FOR (int k = 0; k < D - 1; ++k) point.across[k] = across[k][lane];
      visit(point);
    }
  }

  std::vector<double> prior_;  // empty where all are 1
  KdTree<D> tree_;
  Scratch<std::array<Plane, D + 1>> copy_ = make_scratch<std::array<Plane, D + 1>>();
};

}  // namespace fitline::FITLINE_ISA
