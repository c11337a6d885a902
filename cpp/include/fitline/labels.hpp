// From a label for each row to groups of rows.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "fitline/execution.hpp"
#include "fitline/selection.hpp"

namespace fitline {

struct Groups {
  std::vector<Index> keys;     // the distinct labels, rising, modulo 2⁶⁴
  std::vector<Index> offsets;  // where each one's rows start, and the end
  Column order = {};           // the row numbers; none if the rows are in order already
  std::shared_ptr<void> order_memory = {};

  [[nodiscard]] Segments segments() const { return {offsets, order, offsets.back()}; }
};

// For integer labels, in the machine's byte order. None if they are neither in order nor dense
// enough to count (within twice the rows of each other): number them first.
std::optional<Groups> group(const Column& labels, Index rows, const Execution& execution = {});

// The keys for `Labels`, which is quicker than `group` for groups whose rows are interleaved.
// None for labels that would gain nothing.
std::optional<std::vector<Index>> interleaved_keys(const Column& labels, Index rows,
                                                   const Execution& execution = {});

using Code = std::int32_t;

// Numbers items of `size` bytes each as they first appear. Writes each row's number to `codes`,
// and returns the first row of each number.
std::vector<Index> number_items(const std::byte* items, Index stride, Index size,
                                std::span<Code> codes, const Execution& execution = {});

// Writes the texts from a row on, with no data for a missing one. Threads call it at once.
using TextReader = std::function<void(Index row, std::span<std::string_view> out)>;

// Returns the distinct texts in order, and writes each row's place among them, or -1, to `codes`.
std::vector<std::string_view> number_texts(const TextReader& read, std::span<Code> codes,
                                           const Execution& execution = {});

}  // namespace fitline
