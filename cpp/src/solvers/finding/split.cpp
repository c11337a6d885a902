// From a first partition of a chain to its lines: joins pieces across strays, moves each boundary
// to its best place, and fits each piece to the points that lie near it.
#include <numeric>

#include "input/gather.hpp"
#include "solvers/finding/partition.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
class Splitter {
 public:
  Splitter(const SplitOptions& options, Chain<D>& chain, LineTaker<D>& taker)
      : options_(options), chain_(chain), taker_(taker) {}

  void split() {
    const std::vector<Run<D>> runs = Partition<D>(chain_).pieces();
    pieces_.reserve(runs.size() + 1);
    for (const Run<D>& run : runs) {
      if (const auto line = line_of(Moments<double, D>::plain(run.scatter))) append({run, *line});
    }
    if (pieces_.empty()) return report({0, chain_.count, {}}, std::nullopt);
    // Around a ring, the first pieces come again after the last.
    for (Index left = options_.closed ? kMostSkipped + 1 : 0;
         left > 0 && pieces_.size() > 1 && pieces_.front().run.end <= chain_.count; --left) {
      Piece again = pieces_.front();
      pieces_.erase(pieces_.begin());
      again.run.first += chain_.count;
      again.run.end += chain_.count;
      append(again);
    }
    if (pieces_.front().run.first >= chain_.count) {
      for (Piece& piece : pieces_)
        piece.run = {piece.run.first - chain_.count, piece.run.end - chain_.count,
                     piece.run.scatter};
    }
    if (!options_.closed || pieces_.size() == 1) {
      pieces_.front().run.first = options_.closed ? ring_start() : 0;
      pieces_.back().run.end = pieces_.front().run.first + chain_.count;
    }
    for (int round = 0; round < 3 && move_boundaries(round); ++round) {
    }
    members_.reserve(std::min(chain_.count, kBlockRows));
    // Those that pass the end of a ring have the first rows. One that also has the last comes last.
    const auto wrapped = std::ranges::find_if(
        pieces_, [&](const Piece& piece) { return piece.run.end > chain_.count; });
    for (auto piece = wrapped; piece != pieces_.end(); ++piece)
      report(piece->run, piece->line, true);
    for (auto piece = pieces_.begin(); piece != wrapped; ++piece) report(piece->run, piece->line);
    for (const auto& [line, members] : deferred_) taker_.take(chain_.cloud, line, members);
  }

 private:
  static constexpr Index kMostSkipped = 3;
  static constexpr double kMostByChance = 5;  // strays that line up, between two parts of a wall

  struct Piece {
    Run<D> run;
    TrialLine<D> line;
    bool stale = false;  // its run has changed since it was fitted
  };

  // A lone piece of a ring starts in the middle of the points that it leaves out.
  [[nodiscard]] Index ring_start() const {
    const Run<D>& run = pieces_.front().run;
    return (run.end + (run.first + chain_.count - run.end) / 2) % chain_.count;
  }

  // A few strays may have passed for pieces, so it tries to reach back over them too.
  void append(Piece piece) {
    for (Index skipped = 0; skipped <= kMostSkipped && skipped < std::ssize(pieces_); ++skipped) {
      const auto joined = join(std::span(pieces_).last(skipped + 1), piece);
      if (!joined) continue;
      piece = *joined;
      pieces_.erase(pieces_.end() - skipped - 1, pieces_.end());
      skipped = -1;
    }
    pieces_.push_back(piece);
  }

  // One piece in place of `earlier` and `last`, if that costs less.
  std::optional<Piece> join(std::span<const Piece> earlier, const Piece& last) {
    const Piece& first = earlier.front();
    double apart = chain_.cost(last.run.scatter) - last.run.scatter.count;
    double between = -first.run.scatter.count;
    for (const Piece& piece : earlier) between += piece.run.scatter.count;
    if (between > kMostByChance * static_cast<double>(earlier.size())) return std::nullopt;

    // The larger keeps its points, and takes those of the others that are near.
    const bool forward = first.run.scatter.count >= last.run.scatter.count;
    const Piece& larger = forward ? first : last;
    const Piece& smaller = forward ? last : first;
    const Run<D> rest = {forward ? first.run.end : first.run.first,
                         forward ? last.run.end : last.run.first, larger.run.scatter};
    Scatter<double, D> both = larger.run.scatter;
    merge(both, smaller.run.scatter);
    const double own = chain_.cost(first.run.scatter) + chain_.cost(last.run.scatter);
    // Noise and slight bends gain something from any cut.
    const double slack = kPiecePrice + 12 * own / both.count + 0.01 * both.count;
    // Where the points lie densely, a short stretch is wider than it is long, and has no direction.
    const auto is_clump = [&](const Piece& piece) {
      return piece.line.spread * piece.line.spread < 0.4 * chain_.limit2;
    };
    const double allowed = is_clump(larger)
                               ? 0.25 * both.count
                               : chain_.cost(larger.run.scatter) + 0.25 * smaller.run.scatter.count;
    const bool clumps =
        smaller.run.scatter.count >= 16 && is_clump(smaller) && chain_.cost(both) < allowed;
    const bool fits = clumps || chain_.cost(both) < own + slack;
    if (!fits && chain_.cost(larger.line, (smaller.run.first + smaller.run.end) / 2) >= 1)
      return std::nullopt;

    Run<D> taken = chain_.near(
        rest, fits ? line_of(Moments<double, D>::plain(both)).value_or(larger.line) : larger.line);
    if (taken.scatter.count == 0 ||
        has_hole(rest, forward ? first.run.end - 1 : last.run.first, forward))
      return std::nullopt;
    merge(taken.scatter, larger.run.scatter);
    for (const Piece& piece : earlier) {
      const double cost = chain_.cost(piece.run.scatter) - piece.run.scatter.count + kPiecePrice;
      apart += &piece == &first || piece.run.scatter.count > kMostByChance ? cost : 0;
    }
    const auto line = line_of(Moments<double, D>::plain(taken.scatter));
    if (!line ||
        (!clumps && chain_.cost(taken.scatter) - taken.scatter.count > apart + slack - kPiecePrice))
      return std::nullopt;
    return Piece{{first.run.first, last.run.end, taken.scatter}, *line};
  }

  // Among the points of `rest` that have weights, starting from the point `from` beside it.
  [[nodiscard]] bool has_hole(const Run<D>& rest, Index from, bool forward) const {
    for (Index k = 0; k < rest.end - rest.first && chain_.max_gap < kInfinity; ++k) {
      const Index i = forward ? rest.first + k : rest.end - 1 - k;
      if (chain_.cloud.weight[i] > 0 && chain_.has_hole(std::exchange(from, i), i)) return true;
    }
    return false;
  }

  // Returns whether any moved.
  bool move_boundaries(int round) {
    for (Piece& piece : pieces_) {
      if (round > 0 && std::exchange(piece.stale, false)) refit(piece);
    }
    for (std::size_t i = 0; i + 1 < pieces_.size(); ++i)
      move_boundary(pieces_[i], pieces_[i + 1], 0);
    if (options_.closed && pieces_.size() > 1)
      move_boundary(pieces_.back(), pieces_.front(), chain_.count);
    return std::ranges::any_of(pieces_, &Piece::stale);
  }

  void refit(Piece& piece) {
    piece.run = chain_.near(piece.run, piece.line);
    piece.line = line_of(Moments<double, D>::plain(piece.run.scatter)).value_or(piece.line);
  }

  // To the cut of least cost. The points of `after` are `turn` further on than it says.
  void move_boundary(Piece& before, Piece& after, Index turn) {
    constexpr double kHopeless = 3;
    const Index start = before.run.end;
    const Index settled = after.run.first + turn;
    Index cut = std::clamp(start, turn, turn + chain_.cloud.count);
    const Index from = cut;
    double best = 0;
    // What it costs to give point i to the piece before, and not to the piece after.
    const auto change = [&](Index i) {
      return chain_.cost(before.line, i) - chain_.cost(after.line, i);
    };
    const Index last = std::min(after.run.end + turn - 1, chain_.cloud.count);
    double total = 0;
    for (Index i = from; i < last && (i < settled || total < best + kHopeless); ++i) {
      if (i >= settled && chain_.has_hole(i - 1, i)) break;
      total += change(i);
      if (total < best) std::tie(best, cut) = std::pair(total, i + 1);
    }
    total = 0;
    for (Index i = from - 1; i > before.run.first && i >= turn && total < best + kHopeless; --i) {
      if (i + 1 < chain_.cloud.count && chain_.has_hole(i, i + 1)) break;
      total -= change(i);
      if (total < best) std::tie(best, cut) = std::pair(total, i);
    }
    before.stale = before.stale || cut != start;
    after.stale = after.stale || cut != settled;
    before.run.end = cut;
    after.run.first = cut - turn;
  }

  // Sheds points until all lie near their own line, and reports each stretch between holes.
  void report(Run<D> run, std::optional<TrialLine<D>> line, bool wraps = false) {
    constexpr int kFreeRounds = 4;  // in which points may also come back
    if (!line) {                    // two points are a piece only where there are no others
      if (run.end - run.first != 2) return;
      line = line_joining<D>(chain_.cloud.point(run.first), chain_.cloud.point(run.first + 1));
    }
    for (int round = 0; line; ++round) {
      run = round < kFreeRounds ? chain_.near(run, *line) : chain_.still_near(run, *line);
      if (run.scatter.count <
          static_cast<double>(std::max(options_.min_count, std::min<Index>(chain_.count, 3))))
        return;
      line = line_of(Moments<double, D>::plain(run.scatter));
      if (line && chain_.is_settled(run, *line, round >= kFreeRounds)) break;
    }
    if (!line) return;

    members_.resize(run.end - run.first);
    std::iota(members_.begin(), members_.end(), static_cast<std::uint32_t>(run.first));
    if (run.scatter.count < static_cast<double>(members_.size()))
      std::erase_if(members_, [&](std::uint32_t i) { return !(chain_.cloud.weight[i] > 0); });
    std::vector<Index> cuts;
    for (std::size_t i = 1; i < members_.size() && chain_.max_gap < kInfinity; ++i) {
      if (chain_.has_hole(members_[i - 1], members_[i])) cuts.push_back(members_[i]);
    }
    if (const auto hole = cuts.empty() ? unsupported_hole(*line) : std::nullopt)
      cuts.push_back(*hole);
    if (cuts.empty() && wraps && members_.front() < chain_.count)
      return void(deferred_.emplace_back(*line, members_));
    if (cuts.empty()) return taker_.take(chain_.cloud, *line, members_);
    cuts.push_back(run.end);
    for (const Index cut : cuts)
      report({std::exchange(run.first, cut), cut, run.scatter}, line, wraps);
  }

  // Any two small clumps lie on a line. If the members are such, this is where the second starts.
  [[nodiscard]] std::optional<Index> unsupported_hole(const TrialLine<D>& line) const {
    if (members_.size() < 3 || members_.size() > 16) return std::nullopt;
    const auto at = [&](std::size_t i) { return line.coordinate(chain_.cloud.point(members_[i])); };
    double widest = 0;
    double path = 0;
    Index start = 0;
    for (std::size_t i = 1; i < members_.size(); ++i) {
      const double gap = abs(at(i) - at(i - 1));
      if (gap > widest) start = members_[i];
      widest = max(widest, gap);
      path += gap;
    }
    const double rest = path - widest;
    return widest > 4 * rest && rest * rest < 100 * chain_.limit2 ? std::optional(start)
                                                                  : std::nullopt;
  }

  const SplitOptions& options_;
  Chain<D>& chain_;
  LineTaker<D>& taker_;
  std::vector<Piece> pieces_;
  std::vector<std::uint32_t> members_;
  std::vector<std::pair<TrialLine<D>, std::vector<std::uint32_t>>> deferred_;
};

}  // namespace

template <int D>
void split_cloud(const SplitOptions& options, Cloud<D> cloud, Team& team, LineTaker<D>& taker) {
  Chain<D> chain(options, std::move(cloud), team);
  Splitter<D>(options, chain, taker).split();
}

template void split_cloud(const SplitOptions&, Cloud<2>, Team&, LineTaker<2>&);
template void split_cloud(const SplitOptions&, Cloud<3>, Team&, LineTaker<3>&);

}  // namespace fitline::FITLINE_ISA
