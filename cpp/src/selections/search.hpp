// Exact searches in a KdTree, for queries that come a leaf at a time.
//
// Nearby queries share one descent from the root. It ends in a frontier: the nodes within reach
// of the queries' box. Each query then tests the frontier's boxes, kLanes at a time.
#pragma once

#include "platform/order_statistics.hpp"
#include "selections/kdtree.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Frontier {
 public:
  explicit Frontier(const KdTree<D>& tree) : tree_(tree) {}

  void start(const Box<double, D>& queries) {
    queries_ = queries;
    reach2_ = -1;
  }

  // Makes the frontier serve searches out to sqrt(reach2), with `spare` times that to spare.
  void cover(double reach2, double spare) {
    if (reach2 <= reach2_) return;
    reach2_ = reach2 * spare;
    // A node that is small beside the search region is left for each query to open.
    small2_ = std::max(queries_.diagonal2(), reach2_) / 2;
    ids_.clear();
    boxes_.clear();
    collect(0);
  }

  // Calls visit(id) for each node that may hold a point with squared distance below `bound2`.
  template <class Visit>
  FITLINE_INLINE void for_each_near(const Vec<double, D>& query, double bound2,
                                    const Visit& visit) const {
    constexpr std::size_t kWord = 64 / kLanes;
    for (std::size_t first = 0; first < boxes_.size(); first += kWord) {
      std::uint64_t near = 0;
      for (std::size_t i = first; i < std::min(boxes_.size(), first + kWord); ++i) {
        const auto box = std::bit_cast<Box<Pack, D>>(boxes_[i]);
        near |= std::uint64_t{(box.nearest2(query, query) < bound2).mask()}
                << ((i - first) * kLanes);
      }
      for (; near != 0; near &= near - 1) visit(ids_[first * kLanes + std::countr_zero(near)]);
    }
  }

 private:
  using Lanes = Vec<double, kLanes>;

  void collect(std::uint32_t id) {
    const auto& node = tree_.node(id);
    if (node.box.nearest2(queries_.low, queries_.high) > reach2_) return;
    if (node.children != 0 && node.box.diagonal2() > small2_) {
      collect(node.children);
      collect(node.children + 1);
      return;
    }
    const std::size_t lane = ids_.size() % kLanes;
    if (lane == 0) {
      const auto nowhere = filled<D>(to_lanes(Pack(kInfinity)));
      boxes_.push_back({nowhere, nowhere});
    }
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      boxes_.back()[0][j][lane] = node.box.low[j];
      boxes_.back()[1][j][lane] = node.box.high[j];
    }
    ids_.push_back(id);
  }

  const KdTree<D>& tree_;
  Box<double, D> queries_ = {};
  double reach2_ = -1;
  double small2_ = 0;
  std::vector<std::uint32_t> ids_;
  std::vector<std::array<Vec<Lanes, D>, 2>> boxes_;  // the layout of Box<Pack, D>
};

// Calls found(near, distance2, position) for each pack of a leaf.
template <int D, class Found>
FITLINE_INLINE void scan_leaf(const KdTree<D>& tree, const typename KdTree<D>::Node& leaf,
                              const Vec<double, D>& query, double bound2, const Found& found) {
  const Planes<double, D> points = tree.cloud().reader(leaf.first);
  const Pack end = static_cast<double>(leaf.first + leaf.count);
  Pack position = lane_numbers() + static_cast<double>(leaf.first);
  for (Index i = 0, count = leaf.count; i < count; i += kLanes, position += Pack(kLanes)) {
    const Vec<Pack, D> point = points.load(i);
    Pack distance2 = (point[0] - query[0]) * (point[0] - query[0]);
    UNROLLED_FOR (int j = 1; j < D; ++j) distance2 += (point[j] - query[j]) * (point[j] - query[j]);
    found(distance2 < bound2 && position < end, distance2, position);
  }
}

// The k nearest points whose squared distance is under `limit2`. Of points equally far, those met
// first are kept.
template <int D>
class NearestSearch {
 public:
  NearestSearch(const KdTree<D>& tree, Index k, double limit2)
      : tree_(tree),
        frontier_(tree),
        k_(std::min(k, tree.cloud().count)),
        limit2_(limit2),
        full_(3 * k_ + 32),
        distances_(full_ + KdTree<D>::kLeafPoints + kLanes),
        positions_(distances_.size()),
        scratch_(distances_.size()) {}

  void start(const Box<double, D>& queries) { frontier_.start(queries); }

  // Returns the points' positions in the tree's cloud.
  std::span<const double> find(const Vec<double, D>& query) {
    if (k_ == 0) return {};
    // The last query's reach is a good guess at this one's. It holds if k points lie within it.
    count_ = 0;
    bound2_ = 0;
    const auto searching = [&] { return count_ < k_ && bound2_ < limit2_; };
    for (const double widening : {1.4, 3.0}) {
      if (!searching() || last2_ == kInfinity) break;
      count_ = 0;
      bound2_ = min(last2_ * widening + std::numeric_limits<double>::min(), limit2_);
      frontier_.cover(bound2_, 2);
      frontier_.for_each_near(query, bound2_, [&](std::uint32_t id) { visit(id, query); });
    }
    if (searching()) {
      count_ = 0;
      bound2_ = limit2_;
      visit(0, query);
    }
    if (count_ >= k_) keep_nearest();
    last2_ = bound2_;
    return {positions_.data(), static_cast<std::size_t>(count_)};
  }

 private:
  FITLINE_INLINE void visit(std::uint32_t id, const Vec<double, D>& query) {
    const auto& node = tree_.node(id);
    if (node.children != 0) {
      descend(node.children, query);
      return;
    }
    Index count = count_;
    double* distances = distances_.data();
    double* positions = positions_.data();
    scan_leaf<D>(tree_, node, query, bound2_, [&](PackMask near, Pack distance2, Pack position) {
      store_where(near, distance2, distances + count);
      count += store_where(near, position, positions + count);
    });
    count_ = count;
    if (count >= (bound2_ == kInfinity ? k_ : full_)) keep_nearest();
  }

  void descend(std::uint32_t children, const Vec<double, D>& query) {
    const Vec<double, 2> gap2 = {tree_.node(children).box.nearest2(query, query),
                                 tree_.node(children + 1).box.nearest2(query, query)};
    const std::uint32_t nearer = gap2[1] < gap2[0] ? 1 : 0;
    for (const std::uint32_t side : {nearer, 1 - nearer}) {
      if (gap2[side] < bound2_) visit(children + side, query);
    }
  }

  // Keeps k of the candidates, and tightens the bound to the farthest of them.
  void keep_nearest() {
    double* distances = distances_.data();
    double* positions = positions_.data();
    Pack(kNaN).store_unaligned(distances + count_);
    for (Index i = 0; i < count_; i += kLanes)
      load_pack(distances + i).store_unaligned(&scratch_[i]);
    const double bound2 = select_rank(scratch_.data(), count_, k_ - 1);
    Index kept = 0;
    for (Index i = 0; i < count_; i += kLanes) {
      const Pack distance2 = load_pack(distances + i);
      store_where(distance2 <= bound2, load_pack(positions + i), positions + kept);
      kept += store_where(distance2 <= bound2, distance2, distances + kept);
    }
    for (Index i = kept - 1; kept > k_; --i) {
      if (distances[i] != bound2) continue;
      --kept;
      distances[i] = distances[kept];
      positions[i] = positions[kept];
    }
    bound2_ = bound2;
    count_ = k_;
  }

  const KdTree<D>& tree_;
  Frontier<D> frontier_;
  Index k_;
  double limit2_;
  Index full_;  // the most candidates that are held before the farthest are dropped
  std::vector<double> distances_;
  std::vector<double> positions_;
  std::vector<double> scratch_;
  Index count_ = 0;
  double bound2_ = 0;
  double last2_ = kInfinity;
};

}  // namespace fitline::FITLINE_ISA
