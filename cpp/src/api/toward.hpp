// `toward`: turns fitted directions where they point away from a vector.
#pragma once

#include "api/fitting.hpp"

namespace fitline {

// Checks the options before the work starts, and applies them after it.
class Orientation {
 public:
  Orientation(const LineOptions& options, Fitting& fitting);

  // `used` marks the rows that count for `toward_last`, in place of the source's weights. It has
  // an entry for each row of each set.
  void apply(const Call& call, const Column& used = {}) const;

  // For one of the lines that were found in a set.
  void apply(Records& lines, Index line, Index set, const Chord& chord) const;

 private:
  std::optional<Source> vectors_;
  bool last_;
};

}  // namespace fitline
