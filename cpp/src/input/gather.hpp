// Copies rows of any type and layout into planes of doubles.
#pragma once

#include <span>

#include "input/source.hpp"
#include "platform/lanes.hpp"
#include "platform/memory.hpp"

namespace fitline::FITLINE_ISA {

// The rows that are summed at a time: few enough to stay in cache for a second look.
inline constexpr Index kBlockRows = 2048;

// The most rows of a set that lies in one lane of a block.
inline constexpr Index kLaneRows = 256;

// A longer set is summed faster along its rows than beside others.
inline constexpr Index kLongestInLane = 64;

// The padding keeps planes from sharing cache sets.
template <Index Rows>
struct alignas(64) PlaneOf : std::array<double, Rows + 24> {};
using Plane = PlaneOf<kBlockRows>;

class Gather {
 public:
  // One set, row after row.
  Gather(const Source& source, const Rows& rows);
  // Up to kLanes sets side by side: row i of set s goes to i * kLanes + s. Rows before row 0,
  // and the places after a set's end, are not written.
  Gather(const Source& source, std::span<const Rows> sets);

  // Copies a column less `origin`. Returns whether any value needs its low part.
  bool column(const Column& column, double origin, double* high, Plane& low) const;
  // The weights, or ones, with zeros in masked rows.
  void weights(double* weights) const;

 private:
  struct Run {
    Index set;
    Index first;
    Index count;
    Index place;        // in the plane, of the first row
    const Index* rows;  // null for consecutive rows
  };

  static constexpr Index kRowsInCache = Index{1} << 20;

  void prefetch(const Run& run) const;
  void plan(std::span<const Rows> sets);
  template <class T>
  bool copy_abreast(const Column& column, double* high) const;
  template <class Decode, class Store>
  void copy(const Column& column, const Store& store) const;

  const Source& source_;
  bool side_by_side_;
  bool indexed_ = false;  // all of the sets are, or none
  bool abreast_ = false;  // the lanes hold whole sets that follow each other on one axis
  Index longest_ = 0;
  int used_ = 0;
  std::array<Run, kLanes> runs_;
  Scratch<std::array<Index, kBlockRows>> listed_;  // only if `indexed_`
};

}  // namespace fitline::FITLINE_ISA
