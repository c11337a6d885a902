// The vector from the first usable point of each set to the last.
#pragma once

#include "selections/plan.hpp"

namespace fitline {

using Chord = std::array<double, 3>;

// Calls use(fit, chord), from several threads. The plan must not search.
void for_each_chord(const Job& job, const std::function<void(Index, const Chord&)>& use);

}  // namespace fitline
