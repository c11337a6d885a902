#include "fitline/labels.hpp"

#include <list>
#include <stdexcept>
#include <utility>

#include "input/source.hpp"
#include "platform/fold.hpp"
#include "platform/memory.hpp"
#include "selections/label_reader.hpp"

namespace fitline {
namespace {

// The lowest label, and how far the highest lies above it, both modulo 2⁶⁴.
std::pair<std::uint64_t, std::uint64_t> range_of(const Column& labels, Index rows, Team& team) {
  std::pair<std::uint64_t, std::uint64_t> range;
  with_labels(labels, [&](const auto label) {
    const auto widen = [](auto& ends, const auto& other) {
      ends = {std::min(ends.first, other.first), std::max(ends.second, other.second)};
    };
    const auto of_chunk = [&](Index first, Index count) {
      const auto read = label;
      auto low = read(first);
      auto high = low;
      for (Index row = first; row < first + count; ++row) {
        const auto value = read(row);
        if (value < low) [[unlikely]]
          low = value;
        if (value > high) [[unlikely]]
          high = value;
      }
      return std::pair(low, high);
    };
    const auto ends = fold_chunks(rows, team, 1, of_chunk, widen);
    range.first = static_cast<std::uint64_t>(+ends.first);
    range.second = static_cast<std::uint64_t>(+ends.second) - range.first;
  });
  return range;
}

// The runs of equal labels, if the labels never fall.
std::optional<Groups> find_runs(const Column& labels, Index rows, Team& team) {
  std::atomic<bool> falls = false;
  std::list<Groups> parts;
  with_labels(labels, [&](const auto label) {
    const auto of_chunk = [&](Index first, Index count) {
      constexpr Index kStep = 8;
      const auto read = label;
      std::list<Groups> part(1);
      Groups& found = part.front();
      std::array<Index, 256> starts;
      for (Index row = std::max<Index>(first, 1); row < first + count && !falls;) {
        const Index end = std::min<Index>(first + count, row + starts.size());
        std::size_t used = 0;
        auto previous = read(row - 1);
        const auto look = [&](Index at) {
          const auto current = read(at);
          starts[used] = at;
          used += current != previous ? 1 : 0;
          previous = current;
        };
        for (; row + kStep <= end; row += kStep) {
          FITLINE_PREFETCH(labels.data + std::min(row + 512, rows - 1) * labels.stride);
          for (Index i = 0; i < kStep; ++i) look(row + i);
        }
        for (; row < end; ++row) look(row);
        for (const Index start : std::span(starts.data(), used)) {
          if (read(start) < read(start - 1)) falls.store(true, std::memory_order_relaxed);
          found.keys.push_back(static_cast<Index>(+read(start)));
          found.offsets.push_back(start);
        }
      }
      if (first == 0 && count > 0) {
        found.keys.insert(found.keys.begin(), static_cast<Index>(+read(0)));
        found.offsets.insert(found.offsets.begin(), 0);
      }
      return part;
    };
    parts = fold_chunks(rows, team, 1, of_chunk,
                        [](auto& into, auto& other) { into.splice(into.end(), other); });
  });
  if (falls) return std::nullopt;
  std::size_t size = 0;
  for (const Groups& part : parts) size += part.keys.size();
  Groups groups = {};
  groups.keys.reserve(size);
  groups.offsets.reserve(size + 1);
  for (const Groups& part : parts) {
    groups.keys.insert(groups.keys.end(), part.keys.begin(), part.keys.end());
    groups.offsets.insert(groups.offsets.end(), part.offsets.begin(), part.offsets.end());
  }
  groups.offsets.push_back(rows);
  return groups;
}

// A counting sort. None if the labels are too sparse for that.
template <class Row>
std::optional<Groups> sort_rows(const Column& labels, Index rows, Team& team) {
  const auto range = range_of(labels, rows, team);
  if (range.second > 2 * static_cast<std::uint64_t>(rows) + 256) return std::nullopt;
  const auto span = static_cast<Index>(range.second + 1);

  // Each part of the rows has its own counters, so the order does not depend on the threads.
  const Index parts =
      std::clamp<Index>(rows / std::max<Index>(8 * span, 1 << 17), 1, team.workers());
  std::vector<std::vector<Row>> cursors(parts);
  const auto for_each_row = [&](const auto& visit) {
    with_labels(labels, [&](const auto label) {
      team.run(parts, 8.0 * static_cast<double>(rows), [&](Index part) {
        cursors[part].resize(span);
        Row* cursor = cursors[part].data();
        const Index end = rows * (part + 1) / parts;
        for (Index first = rows * part / parts; first < end; first += kChunkRows) {
          team.checkpoint();
          const auto read = label;  // local copies, which the stores cannot alias
          const auto [low, reach] = range;
          for (Index row = first, stop = std::min(end, first + kChunkRows); row < stop; ++row) {
            const std::uint64_t slot = static_cast<std::uint64_t>(+read(row)) - low;
            if (slot <= reach) visit(cursor[slot], row);
          }
        }
      });
    });
  };

  for_each_row([](Row& count, Index) { ++count; });
  auto* order = static_cast<Row*>(allocate_large(rows, sizeof(Row)));
  Groups groups{{}, {0}, Column::of(order), {order, std::free}};
  for (Index slot = 0; slot < span; ++slot) {
    Index next = groups.offsets.back();
    for (auto& cursor : cursors) next += std::exchange(cursor[slot], static_cast<Row>(next));
    if (next == groups.offsets.back()) continue;
    groups.keys.push_back(static_cast<Index>(range.first + slot));
    groups.offsets.push_back(next);
  }
  // The test holds unless another thread changes the labels meanwhile.
  for_each_row([order, rows](Row& cursor, Index row) {
    if (static_cast<Index>(cursor) < rows) order[cursor++] = static_cast<Row>(row);
  });
  return groups;
}

// The distinct labels, in order. None unless all lie within `span` above `low`, modulo 2⁶⁴.
std::vector<Index> keys_among(const Column& labels, Index rows, std::uint64_t low,
                              std::uint64_t span, Team& team) {
  using Seen = std::vector<std::uint8_t>;  // the last is for any label outside
  std::vector<Index> keys;
  with_labels(labels, [&](const auto label) {
    const auto of_chunk = [&](Index first, Index count) {
      Seen seen(span + 1);
      std::uint8_t* marks = seen.data();
      const auto read = label;  // local copies, which the stores cannot alias
      const auto [base, outside] = std::pair(low, span);
      for (Index row = first; row < first + count; ++row) {
        if (row % kChunkRows == 0) team.checkpoint();
        marks[std::min(static_cast<std::uint64_t>(+read(row)) - base, outside)] = 1;
      }
      return seen;
    };
    const auto unite = [](Seen& into, const Seen& other) {
      std::ranges::transform(into, other, into.begin(), std::bit_or<std::uint8_t>());
    };
    const Index parts = std::clamp<Index>(rows / static_cast<Index>(span), 1, team.workers());
    const Seen seen = fold_chunks(rows, team, 1, of_chunk, unite, parts);
    for (std::uint64_t slot = 0; slot < span && seen.back() == 0; ++slot) {
      if (seen[slot] != 0) keys.push_back(static_cast<Index>(low + slot));
    }
    // Labels at both ends of a 64-bit type are neighbours modulo 2⁶⁴, but not in order.
    using Label = decltype(label(0));
    if (!keys.empty() && static_cast<Label>(keys.back()) < static_cast<Label>(keys.front()))
      keys.clear();
  });
  return keys;
}

}  // namespace

std::optional<Groups> group(const Column& labels, Index rows, const Execution& execution) {
  if (rows < 0 || (rows > 0 && !labels)) throw std::invalid_argument("labels has no data");
  Team team(execution, 4.0 * static_cast<double>(rows));
  if (auto runs = find_runs(labels, rows, team)) return runs;
  return rows <= std::numeric_limits<std::uint32_t>::max()
             ? sort_rows<std::uint32_t>(labels, rows, team)
             : sort_rows<Index>(labels, rows, team);
}

std::optional<std::vector<Index>> interleaved_keys(const Column& labels, Index rows,
                                                   const Execution& execution) {
  if (rows < 0 || (rows > 0 && !labels)) throw std::invalid_argument("labels has no data");
  Team team(execution, static_cast<double>(rows));
  const Index sample = std::min<Index>(rows, 1024);
  if (find_runs(labels, sample, team)) return std::nullopt;

  // A sample's range, with as much again on each side, nearly always holds all the labels.
  const auto [low, reach] = range_of(labels, sample, team);
  if (std::cmp_greater_equal(reach, std::min(rows / 4, kMostLabelSpan))) return std::nullopt;
  const std::uint64_t margin = std::max<std::uint64_t>(reach, kMostSlots);
  const std::vector<Index> keys = keys_among(labels, rows, low - margin, reach + 2 * margin, team);
  // Fewer rows are read at random as quickly, and more would take too much memory to copy.
  const bool may_copy = rows >= 1 << 18 && rows <= 1 << 25;
  const bool gains =
      !keys.empty() && lie_close(keys) && (std::ssize(keys) <= kMostSlots || may_copy);
  return gains ? std::optional(keys) : std::nullopt;
}

}  // namespace fitline
