#include "selections/kdtree.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// No leaf is smaller, which bounds the number of nodes.
constexpr std::uint32_t kLeastPoints = 4;

// Splits at the mean are quick, but points spread over many magnitudes give thousands of levels,
// and searches recurse. From this depth on, nodes are halved at the median: 27 more levels at most.
constexpr int kMostMeanSplits = 40;

}  // namespace

template <int D>
KdTree<D>::KdTree(Cloud<D> cloud, Team& team)
    : cloud_(std::move(cloud)),
      nodes_(std::make_unique_for_overwrite<Node[]>(2 * (cloud_.count / kLeastPoints) + 1)) {
  nodes_[0] = {{}, 0, static_cast<std::uint32_t>(cloud_.count), 0, 0};
  if (cloud_.count == 0) return;

  // Level by level while the nodes are large, and then a whole subtree a task.
  const Index subtree = std::clamp<Index>(cloud_.count / 8, 4096, 262'144);
  std::vector<std::uint32_t> level = {0};
  std::vector<std::pair<std::uint32_t, int>> subtrees;
  for (int depth = 0; !level.empty(); ++depth) {
    double points = 0;
    for (const std::uint32_t id : level) points += nodes_[id].count;
    team.run(std::ssize(level), 6 * points, [&](Index task) { split(level[task], depth); });
    std::vector<std::uint32_t> next;
    for (const std::uint32_t id : level) {
      const std::uint32_t children = nodes_[id].children;
      if (children == 0) continue;
      for (const std::uint32_t child : {children, children + 1}) {
        if (nodes_[child].count > subtree) {
          next.push_back(child);
        } else {
          subtrees.emplace_back(child, depth + 1);
        }
      }
    }
    level = std::move(next);
  }
  team.run(std::ssize(subtrees), 60.0 * static_cast<double>(cloud_.count),
           [&](Index task) { build(subtrees[task].first, subtrees[task].second); });
}

template <int D>
void KdTree<D>::build(std::uint32_t id, int depth) {
  if (!split(id, depth)) return;
  build(nodes_[id].children, depth + 1);
  build(nodes_[id].children + 1, depth + 1);
}

// Finds the node's box and, unless it is small, splits its longest side.
template <int D>
bool KdTree<D>::split(std::uint32_t id, int depth) {
  Node& node = nodes_[id];
  Vec<Pack, D> low = filled<D>(Pack(kInfinity));
  Vec<Pack, D> high = filled<D>(Pack(-kInfinity));
  Vec<Pack, D> sum = filled<D>(Pack(0.0));
  for_each_pack(cloud_.reader(node.first), node.count,
                [&](Index, const Vec<Pack, D>& point, PackMask present) {
                  for (int j = 0; j < D; ++j) {
                    low[j] = min(low[j], point[j]);
                    high[j] = max(high[j], point[j]);
                    sum[j] += select(present, point[j], 0.0);
                  }
                });
  Box<double, D>& box = node.box;
  int axis = 0;
  for (int j = 0; j < D; ++j) {
    box.low[j] = xsimd::reduce_min(low[j]);
    box.high[j] = xsimd::reduce_max(high[j]);
    if (box.high[j] - box.low[j] > box.high[axis] - box.low[axis]) axis = j;
  }
  if (node.count <= kLeafPoints) return false;

  std::uint32_t left = node.count / 2;
  if (depth >= kMostMeanSplits) {
    // Those below the median come first, and then those that equal it.
    const double pivot = median(node, axis);
    Node lower_part = node;
    lower_part.count = partition(node, axis, std::nextafter(pivot, kInfinity));
    partition(lower_part, axis, pivot);
  } else if (box.high[axis] > box.low[axis]) {
    const double mean = xsimd::reduce_add(sum[axis]) / node.count;
    const bool inside = mean > box.low[axis] && mean <= box.high[axis];
    // Boxes are measured, not inferred from the split, so moving the split costs no correctness.
    left = std::clamp(partition(node, axis, inside ? mean : box.high[axis]), kLeastPoints,
                      node.count - kLeastPoints);
  }
  node.children = used_.fetch_add(2, std::memory_order_relaxed);
  nodes_[node.children] = {{}, node.first, left, 0, 0};
  nodes_[node.children + 1] = {{}, node.first + left, node.count - left, 0, 0};
  return true;
}

template <int D>
double KdTree<D>::median(const Node& node, int axis) const {
  const double* first = cloud_.plane[axis] + node.first;
  std::vector<double> values(first, first + node.count);
  const auto middle = values.begin() + node.count / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Moves the points below the pivot to the front, without a branch (Lomuto), and counts them.
template <int D>
std::uint32_t KdTree<D>::partition(const Node& node, int axis, double pivot) {
  const std::array<double*, D> plane = cloud_.plane;
  std::uint32_t* place = cloud_.place;
  const double* key = plane[axis];
  std::size_t front = node.first;
  for (std::size_t i = node.first, end = i + node.count; i < end; ++i) {
    const bool below_pivot = key[i] < pivot;
    for (int j = 0; j < D; ++j) std::swap(plane[j][i], plane[j][front]);
    std::swap(place[i], place[front]);
    front += below_pivot ? 1 : 0;
  }
  return static_cast<std::uint32_t>(front - node.first);
}

template <int D>
std::vector<std::uint32_t> KdTree<D>::cut(std::uint32_t points, std::uint32_t root) const {
  std::vector<std::uint32_t> found;
  for (std::vector<std::uint32_t> open = {root}; !open.empty();) {
    const std::uint32_t id = open.back();
    open.pop_back();
    if (nodes_[id].count <= points) {
      found.push_back(id);
    } else {
      open.insert(open.end(), {nodes_[id].children + 1, nodes_[id].children});
    }
  }
  return found;
}

template class KdTree<2>;
template class KdTree<3>;

}  // namespace fitline::FITLINE_ISA
