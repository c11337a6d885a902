// From a label for each row to groups of rows.
#pragma once

#include <optional>
#include <vector>

#include "input/source.hpp"
#include "platform/team.hpp"

namespace fitline {

struct Groups {
  std::vector<Index> keys;     // the distinct labels, rising, modulo 2⁶⁴
  std::vector<Index> offsets;  // where each one's rows start, and the end
};

// The runs of equal integer labels, if the labels never fall.
std::optional<Groups> find_runs(const Column& labels, Index rows, Team& team);

// A counting sort by integer label, which writes the row numbers to `order`. None if the labels are
// too sparse for that.
template <class Row>
std::optional<Groups> sort_rows(const Column& labels, Index rows, Team& team, Row* order);

// Numbers the distinct items of `size` bytes as they first appear. Writes each row's number to
// `codes`, and returns the first row of each.
std::vector<Index> number_items(const std::byte* items, Index stride, Index size, Index rows,
                                Team& team, Index* codes);

}  // namespace fitline
