// Where a selection hands over the moments of its sets. It knows nothing of what becomes of them.
#pragma once

#include "moments/moments.hpp"

namespace fitline::FITLINE_ISA {

// The fits in the first `count` lanes.
struct Places {
  int count = 0;
  bool consecutive = true;  // then only the first fit need be listed
  Vec<Index, kLanes> listed;

  [[nodiscard]] Index fit(int lane) const { return consecutive ? listed[0] + lane : listed[lane]; }

  // Returns whether the lanes are now full.
  FITLINE_INLINE bool add(Index next) {
    consecutive = count == 0 || (consecutive && next == listed[0] + count);
    listed[count++] = next;
    return count == kLanes;
  }
};

template <int D>
class Sink {
 public:
  virtual void take(const Moments<double, D>& moments, Index fit) const = 0;
  virtual void take(const Moments<Pack, D>& moments, const Places& places) const = 0;

 protected:
  ~Sink() = default;
};

}  // namespace fitline::FITLINE_ISA
