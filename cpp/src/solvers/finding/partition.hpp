// The cheapest division of a chain into straight pieces and strays.
//
// Only the corners that Douglas and Peucker's method finds may end a piece, which leaves few
// choices for the dynamic programme. It works on blocks, and looks back a bounded way, so a long
// straight run takes linear time. Its parts are joined afterwards.
#pragma once

#include "solvers/finding/chain.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
class Partition {
 public:
  explicit Partition(Chain<D>& chain) : chain_(chain) {
    corners_.reserve(16);
    atoms_.reserve(64);
    steps_.reserve(64);
  }

  // In order. The points between them are strays.
  std::vector<Run<D>> pieces() {
    std::vector<Run<D>> found;
    found.reserve(16);
    for (Index first = 0; first < chain_.count;) {
      if (first > 0) chain_.team.checkpoint();
      // A last block that is longer leaves no stub.
      const Index limit = chain_.count - first < 2 * kBlock ? chain_.count : first + kBlock;
      Index end = chain_.max_gap == kInfinity ? limit : first + 1;
      while (end < limit && !chain_.has_hole(end - 1, end)) ++end;
      atoms_.assign(1, chain_.whole(first, first + 1));
      if (end - first > 1) add_atoms(first, end - 1);
      choose(found);
      first = end;
    }
    return found;
  }

 private:
  static constexpr Index kBlock = 512;
  static constexpr Index kMostAtoms = 48;  // in a piece

  // For the points after `first`, up to and with `last`. Each corner is an atom of its own.
  void add_atoms(Index first, Index last) {
    for (corners_.assign(1, last); !corners_.empty();) {
      const Index next = corners_.back();
      if (const Index corner = farthest(first, next); corner >= 0) {
        corners_.push_back(corner);
        continue;
      }
      if (next - first > 1) atoms_.push_back(chain_.whole(first + 1, next));
      atoms_.push_back(chain_.whole(next, next + 1));
      corners_.pop_back();
      first = next;
    }
  }

  // From the chord, of the points between its ends. -1 if all are within the threshold.
  [[nodiscard]] Index farthest(Index first, Index last) const {
    if (last - first < 2) return -1;
    const auto chord = line_joining<D>(chain_.cloud.point(first), chain_.cloud.point(last));
    if (!chord) return (first + last) / 2;
    const TrialLine<D> line = *chord;
    const Planes<double, D> points = chain_.cloud.reader();
    Pack most = chain_.limit2;
    Pack where = -1.0;
    Pack index = lane_numbers() + static_cast<double>(first + 1);
    for (Index i = first + 1; i < last; i += kLanes, index += Pack(kLanes)) {
      const Pack distance2 =
          select(index < static_cast<double>(last), line.distance2(points.load(i)), 0.0);
      where = select(distance2 > most, index, where);
      most = max(most, distance2);
    }
    return static_cast<Index>(
        xsimd::reduce_max(select(most == xsimd::reduce_max(most), where, -1.0)));
  }

  // A point far from two neighbours that are close together. With so long a lever, it would draw
  // any short piece to itself. It can still join a piece later, if it lies on it.
  [[nodiscard]] bool is_spike(Index i) const {
    if (i == 0 || i + 1 >= chain_.count) return false;
    const double direct2 = chain_.gap2(i - 1, i + 1);
    return min(chain_.gap2(i - 1, i), chain_.gap2(i, i + 1)) > 4 * (direct2 + chain_.limit2);
  }

  // The best way to deal with the atoms before one.
  struct Step {
    double cost;
    Index from;
    bool stray;
  };

  void choose(std::vector<Run<D>>& found) {
    const Index atoms = std::ssize(atoms_);
    spikes_.resize(atoms);
    std::ranges::transform(atoms_, spikes_.begin(), [&](const Run<D>& atom) {
      return atom.end - atom.first == 1 && is_spike(atom.first);
    });
    steps_.assign(1, {0, 0, true});
    for (Index end = 1; end <= atoms; ++end) {
      Scatter<double, D> piece = atoms_[end - 1].scatter;
      Step best = {steps_[end - 1].cost + piece.count, end - 1, true};
      for (Index from = end - 1; from >= std::max<Index>(0, end - kMostAtoms); --from) {
        if (spikes_[from] != 0) break;
        if (from < end - 1) join(piece, atoms_[from].scatter);
        if (piece.count < 3) continue;
        const double cost = steps_[from].cost + chain_.cost(piece);
        // A longer piece would cost at least this, as it could be cut here.
        if (cost > best.cost) break;
        if (cost + kPiecePrice < best.cost) best = {cost + kPiecePrice, from, false};
      }
      steps_.push_back(best);
    }

    const Index before = std::ssize(found);
    for (Index end = atoms; end > 0; end = steps_[end].from) {
      if (steps_[end].stray) continue;
      Run<D>& piece = found.emplace_back(atoms_[steps_[end].from]);
      piece.end = atoms_[end - 1].end;
      for (Index i = steps_[end].from + 1; i < end; ++i) join(piece.scatter, atoms_[i].scatter);
    }
    std::reverse(found.begin() + before, found.end());
  }

  FITLINE_INLINE static void join(Scatter<double, D>& piece, const Scatter<double, D>& atom) {
    if (atom.count > 1) return merge(piece, atom);
    add_mass(piece, atom.weight, atom.centre, atom.centre_low);
    ++piece.count;
  }

  Chain<D>& chain_;
  std::vector<Index> corners_;
  std::vector<Run<D>> atoms_;
  std::vector<std::uint8_t> spikes_;
  std::vector<Step> steps_;
};

}  // namespace fitline::FITLINE_ISA
