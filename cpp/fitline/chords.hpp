// The vector from the first to the last point of each set, for toward="last".
#pragma once

#include "fitline/selection.hpp"

namespace fitline {

// Writes source.width doubles a fit. Rows that the fit leaves out are skipped.
void find_chords(const Source& source, const Selection& selection, Team& team, double* chords);

}  // namespace fitline
