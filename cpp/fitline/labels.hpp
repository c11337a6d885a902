// From a label for each row to groups of rows.
#pragma once

#include <optional>
#include <vector>

#include "fitline/source.hpp"
#include "fitline/team.hpp"

namespace fitline {

// The runs of equal integer labels, if the labels never fall.
std::optional<std::vector<Index>> find_runs(const Column& labels, Index rows, Team& team);

// A counting sort of the rows whose labels lie in lowest, ..., lowest + span - 1. Writes their
// numbers to `order`, and returns where each label's rows start, and the end.
template <class Row>
std::vector<Index> sort_rows(const Column& labels, Index rows, std::uint64_t lowest, Index span,
                             Team& team, Row* order);

// Numbers the distinct items of `size` bytes as they first appear. Writes each row's number to
// `codes`, and returns the first row of each.
std::vector<Index> number_items(const std::byte* items, Index stride, Index size, Index rows,
                                Team& team, Index* codes);

}  // namespace fitline
