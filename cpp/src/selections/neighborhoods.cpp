// The moments of each query's neighbourhood. The search only names rows: their moments come from
// the source, as any other set's do.
#include <optional>

#include "input/gather.hpp"
#include "selections/batcher.hpp"
#include "selections/routes.hpp"
#include "selections/search.hpp"

namespace fitline::FITLINE_ISA {
namespace {

// Hands neighbourhoods to a Batcher, and holds the rows of those that wait in its lanes.
template <int D>
class Feeder {
 public:
  Feeder(const Job& job, const Sink<D>& sink, const Cloud<D>& cloud)
      : batcher(job, sink), cloud_(cloud) {}

  Rows rows_at(std::span<const double> positions) {
    const Index count = std::ssize(positions);
    const bool waits = count <= kLane;
    const Index first = waits ? batcher.next_lane() * kLane : kLanes * kLane;
    if (first + count > std::ssize(rows_)) rows_.resize(first + count);
    std::uint32_t* rows = rows_.data() + first;
    for (Index i = 0; i < count; ++i)
      rows[i] = cloud_.place[static_cast<std::int32_t>(positions[i])];
    index_ = Column::of(rows_.data());
    return {0, first, count, &index_};
  }

  Batcher<D> batcher;

 private:
  const Cloud<D>& cloud_;
  static constexpr Index kLane = kLongestInLane;
  std::vector<std::uint32_t> rows_;  // a stretch for each lane, and then a long list
  Column index_;
};

// The moments of the tree's larger nodes. A ball that takes in such a node whole merges these,
// so its cost follows its surface and not its volume.
template <int D>
class Summaries {
 public:
  static constexpr std::uint32_t kLeastPoints = 64;

  Summaries(const Job& job, const KdTree<D>& tree) : job_(job), tree_(tree), moments_(1) {
    number(0);
    const std::vector<std::uint32_t> subtrees = tree.cut(16384);
    job.team.run(std::ssize(subtrees), 8.0 * static_cast<double>(tree.cloud().count),
                 [&](Index task) { summarise(subtrees[task]); });
    summarise(0);
  }

  [[nodiscard]] const Moments<double, D>& operator[](std::uint32_t summary) const {
    return moments_[summary];
  }

 private:
  void number(std::uint32_t id) {
    auto& node = tree_.node(id);
    if (node.count < kLeastPoints) return;
    node.summary = static_cast<std::uint32_t>(moments_.size());
    moments_.push_back(Moments<double, D>::empty());
    number(node.children);
    number(node.children + 1);
  }

  Moments<double, D> summarise(std::uint32_t id) {
    const auto& node = tree_.node(id);
    if (node.summary != 0 && moments_[node.summary].count > 0) return moments_[node.summary];
    Moments<double, D> m;
    if (node.summary != 0 &&
        (tree_.node(node.children).summary | tree_.node(node.children + 1).summary) != 0) {
      m = summarise(node.children);
      merge(m, summarise(node.children + 1));
    } else {
      const Column index = Column::of(tree_.cloud().place);
      m = measure<D>(job_.source, {0, node.first, node.count, &index}, job_.team);
    }
    if (node.summary != 0) moments_[node.summary] = m;
    return m;
  }

  const Job& job_;
  const KdTree<D>& tree_;
  std::vector<Moments<double, D>> moments_;  // 0 stands for none
};

// The next number up makes the strict tests inclusive. No two points are 2^450 apart.
template <int D>
double bound2_of(const Plan& plan, const KdTree<D>& tree) {
  const double radius = std::min(plan.radius / tree.cloud().placement.unit, 0x1p450);
  return plan.radius < kInfinity ? std::nextafter(radius * radius, kInfinity) : kInfinity;
}

template <int D>
class NearestFitter {
 public:
  NearestFitter(const Job& job, const Sink<D>& sink, const KdTree<D>& tree)
      : feeder(job, sink, tree.cloud()),
        job_(job),
        search_(tree, job.plan.length, bound2_of(job.plan, tree)) {}

  void start(const Box<double, D>& queries) { search_.start(queries); }

  void add(Index fit, const Vec<double, D>& query) {
    if (job_.plan.length > kBlockRows) job_.team.checkpoint();
    feeder.batcher.add(fit, feeder.rows_at(search_.find(query)));
  }

  Feeder<D> feeder;

 private:
  const Job& job_;
  NearestSearch<D> search_;
};

template <int D>
class BallFitter {
 public:
  BallFitter(const Job& job, const Sink<D>& sink, const KdTree<D>& tree,
             const Summaries<D>& summaries)
      : feeder(job, sink, tree.cloud()),
        job_(job),
        tree_(tree),
        summaries_(summaries),
        frontier_(tree),
        bound2_(bound2_of(job.plan, tree)) {}

  void start(const Box<double, D>& queries) {
    frontier_.start(queries);
    frontier_.cover(bound2_, 1);
  }

  void add(Index fit, const Vec<double, D>& query) {
    parts_.clear();
    count_ = 0;
    frontier_.for_each_near(query, bound2_, [&](std::uint32_t id) { visit(id, query); });
    if (parts_.empty()) {
      feeder.batcher.add(fit, take_rows());
    } else {
      flush();
      feeder.batcher.add(fit, parts_.total());
    }
  }

  Feeder<D> feeder;

 private:
  FITLINE_INLINE void visit(std::uint32_t id, const Vec<double, D>& query) {
    const auto& node = tree_.node(id);
    if (node.children != 0) {
      descend(node, query);
      return;
    }
    Index count = count_;
    double* positions = positions_->data();
    scan_leaf<D>(tree_, node, query, bound2_, [&](PackMask near, Pack, Pack position) {
      count += store_where(near, position, positions + count);
    });
    count_ = count;
    if (count > kBlockRows - KdTree<D>::kLeafPoints) {
      job_.team.checkpoint();
      flush();
    }
  }

  void descend(const typename KdTree<D>::Node& node, const Vec<double, D>& query) {
    if (node.summary != 0 && node.box.farthest2(query) < bound2_) {
      parts_.add(summaries_[node.summary]);
      return;
    }
    for (const std::uint32_t child : {node.children, node.children + 1}) {
      if (tree_.node(child).box.nearest2(query, query) < bound2_) visit(child, query);
    }
  }

  Rows take_rows() {
    return feeder.rows_at(std::span(positions_->data(), std::exchange(count_, 0)));
  }

  void flush() {
    if (count_ > 0) parts_.add(measure<D>(job_.source, take_rows(), job_.team));
  }

  const Job& job_;
  const KdTree<D>& tree_;
  const Summaries<D>& summaries_;
  Frontier<D> frontier_;
  double bound2_;
  Cascade<D> parts_;
  Scratch<Plane> positions_ = make_scratch<Plane>();
  Index count_ = 0;
};

// A row that is not in the cloud has no neighbours. Call this before the cloud is reordered.
template <int D>
void hand_over_absent(const Job& job, const Sink<D>& sink, const Source& source,
                      const Cloud<D>& cloud) {
  if (cloud.count == source.rows) return;
  Batcher<D> batcher(job, sink);
  for (Index row = 0, next = 0; row < source.rows; ++row) {
    if (row % kBlockRows == 0) job.team.checkpoint();
    if (next < cloud.count && cloud.place[next] == row) {
      ++next;
      continue;
    }
    Moments<double, D> none = Moments<double, D>::empty();
    none.flaws = cloud.flaws > 0 && row_state(source, 0, row) == RowState::nonfinite ? 1 : 0;
    batcher.add(row, none);
  }
  batcher.finish();
}

template <int D, class Fitter>
void fit_subtree(const KdTree<D>& queries, std::uint32_t id, Fitter& fitter, Team& team) {
  for (const std::uint32_t leaf : queries.cut(KdTree<D>::kLeafPoints, id)) {
    const auto& node = queries.node(leaf);
    team.checkpoint();
    fitter.start(node.box);
    for (Index i = node.first; i < node.first + node.count; ++i) {
      fitter.add(queries.cloud().place[i], queries.cloud().point(i));
    }
  }
}

template <int D, class Hire>
void fit_queries(const KdTree<D>& queries, Team& team, const Hire& hire) {
  const std::vector<std::uint32_t> subtrees = queries.cut(1024);
  team.run(std::ssize(subtrees), 1000.0 * static_cast<double>(queries.cloud().count),
           [&](Index task) {
             auto fitter = hire();
             fit_subtree(queries, subtrees[task], fitter, team);
             fitter.feeder.batcher.finish();
           });
}

}  // namespace

template <int D>
void measure_neighborhoods(const Job& job, const Sink<D>& sink) {
  const auto plant = [&](const Source& source, bool are_queries, const Placement<D>* placement) {
    Cloud<D> cloud = Cloud<D>::load(source, {0, 0, source.rows}, job.team, false, placement);
    if (are_queries) hand_over_absent(job, sink, source, cloud);
    return cloud;
  };
  const Source* at = job.plan.queries;
  const KdTree<D> tree(plant(job.source, at == nullptr, nullptr), job.team);
  std::optional<KdTree<D>> other;
  if (at != nullptr) other.emplace(plant(*at, true, &tree.cloud().placement), job.team);
  const KdTree<D>& queries = other ? *other : tree;

  if (job.plan.kind == Plan::Kind::nearest) {
    fit_queries(queries, job.team, [&] { return NearestFitter<D>(job, sink, tree); });
  } else {
    const Summaries<D> summaries(job, tree);
    fit_queries(queries, job.team, [&] { return BallFitter<D>(job, sink, tree, summaries); });
  }
}

template void measure_neighborhoods<2>(const Job&, const Sink<2>&);
template void measure_neighborhoods<3>(const Job&, const Sink<3>&);

}  // namespace fitline::FITLINE_ISA
