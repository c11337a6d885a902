// From a plan to the moments of each of its sets.
#pragma once

#include "selections/plan.hpp"
#include "selections/sink.hpp"

namespace fitline::FITLINE_ISA {

template <int D>
void measure_sets(const Job& job, const Sink<D>& sink);

// The kinds that need an algorithm of their own.
template <int D>
void measure_windows(const Job& job, const Sink<D>& sink);
template <int D>
void measure_ranges(const Job& job, const Sink<D>& sink);
template <int D>
void measure_neighborhoods(const Job& job, const Sink<D>& sink);
template <int D>
void measure_interleaved(const Job& job, const Sink<D>& sink);

bool is_cube(const Job& job);
template <int D>
void measure_cube(const Job& job, const Sink<D>& sink);

}  // namespace fitline::FITLINE_ISA
