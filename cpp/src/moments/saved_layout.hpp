// Moments as plain doubles, which users store: a change of this layout needs a migration.
#pragma once

namespace fitline {

// The fields of a Moments<double, D> in the order of zip_moments, and then the source's origins.
struct SavedColumns {
  constexpr explicit SavedColumns(int dims)
      : unit(centre + 3 * dims + dims * (dims - 1) / 2),
        origin(unit + dims + 1),
        end(origin + dims) {}

  int count = 0;
  int flaws = 1;
  int centre = 3;
  int unit;  // of each axis, and then of the weights
  int origin;
  int end;
};

}  // namespace fitline
