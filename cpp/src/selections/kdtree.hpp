// A k-d tree over a Cloud, whose points it reorders so that each node's are consecutive.
#pragma once

#include <atomic>
#include <vector>

#include "input/cloud.hpp"

namespace fitline::FITLINE_ISA {

// Distances to a box round as those to its points do (no fused steps), so they bound them exactly.
template <class V, int D>
struct Box {
  Vec<V, D> low;
  Vec<V, D> high;

  // To the nearest point of the box from..to.
  [[nodiscard]] FITLINE_INLINE V nearest2(const Vec<double, D>& from,
                                          const Vec<double, D>& to) const {
    V sum(0);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      const V gap = max(max(low[j] - V(to[j]), V(from[j]) - high[j]), V(0));
      sum += gap * gap;
    }
    return sum;
  }

  [[nodiscard]] FITLINE_INLINE V farthest2(const Vec<double, D>& point) const {
    V sum(0);
    UNROLLED_FOR (int j = 0; j < D; ++j) {
      const V gap = max(high[j] - V(point[j]), V(point[j]) - low[j]);
      sum += gap * gap;
    }
    return sum;
  }

  [[nodiscard]] double diagonal2() const { return farthest2(low); }
};

template <int D>
class KdTree {
 public:
  static constexpr std::uint32_t kLeafPoints = 32;

  struct Node {
    Box<double, D> box;  // tight
    std::uint32_t first;
    std::uint32_t count;
    std::uint32_t children;  // the first of two; 0 for a leaf
    std::uint32_t summary;   // for the caller's use
  };

  KdTree(Cloud<D> cloud, Team& team);

  [[nodiscard]] const Cloud<D>& cloud() const { return cloud_; }
  [[nodiscard]] Node& node(std::uint32_t id) const { return nodes_[id]; }

  // The topmost nodes under `root` of at most `points` points, in the order of their points.
  [[nodiscard]] std::vector<std::uint32_t> cut(std::uint32_t points, std::uint32_t root = 0) const;

 private:
  FITLINE_NOINLINE bool split(std::uint32_t id, int depth);
  void build(std::uint32_t id, int depth);
  [[nodiscard]] double median(const Node& node, int axis) const;
  std::uint32_t partition(const Node& node, int axis, double pivot);

  Cloud<D> cloud_;
  std::unique_ptr<Node[]> nodes_;
  std::atomic<std::uint32_t> used_ = 1;
};

extern template class KdTree<2>;
extern template class KdTree<3>;

}  // namespace fitline::FITLINE_ISA
