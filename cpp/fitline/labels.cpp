#include "fitline/labels.hpp"

#include <stdexcept>
#include <utility>

#include "fitline/chunks.hpp"

namespace fitline {
namespace {

// Calls use(label), where label(row) reads the column's own integer type.
template <class Use>
void with_labels(const Column& labels, const Use& use) {
  with_decoder(labels, [&]<class T, bool Swapped>(Decoder<T, Swapped>) {
    if constexpr (std::is_integral_v<T> && !Swapped) {
      use([data = labels.data, stride = labels.stride](Index row) {
        return Decoder<T>::raw(data + row * stride);
      });
    } else {
      throw std::invalid_argument("labels must be integers in the machine's byte order");
    }
  });
}

std::uint64_t hash_bytes(const std::byte* item, Index size) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 32U;
  };
  Index done = 0;
  for (; done + 8 <= size; done += 8) mix(Decoder<std::uint64_t>::raw(item + done));
  for (; done + 4 <= size; done += 4) mix(Decoder<std::uint32_t>::raw(item + done));
  for (; done < size; ++done) mix(Decoder<std::uint8_t>::raw(item + done));
  mix(0);
  return hash;
}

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

}  // namespace

std::optional<std::vector<Index>> find_runs(const Column& labels, Index rows, Team& team) {
  std::atomic<bool> falls = false;
  std::vector<Index> starts;
  with_labels(labels, [&](const auto label) {
    const auto of_chunk = [&](Index first, Index count) {
      std::vector<Index> found;
      std::array<Index, 256> buffer;
      for (Index row = std::max<Index>(first, 1); row < first + count && !falls;) {
        const Index end = std::min<Index>(first + count, row + buffer.size());
        std::size_t used = 0;
        for (auto previous = label(row - 1); row < end; ++row) {
          const auto current = label(row);
          buffer[used] = row;
          used += current != previous ? 1 : 0;
          previous = current;
        }
        for (std::size_t i = 0; i < used; ++i) {
          if (label(buffer[i]) < label(buffer[i] - 1)) falls.store(true, std::memory_order_relaxed);
        }
        found.insert(found.end(), buffer.begin(), buffer.begin() + used);
      }
      return found;
    };
    starts = fold_chunks(rows, team, 1, of_chunk,
                         [](std::vector<Index>& into, std::vector<Index>& other) {
                           into.insert(into.end(), other.begin(), other.end());
                           other = std::vector<Index>();
                         });
  });
  if (falls) return std::nullopt;
  starts.insert(starts.begin(), 0);
  if (rows > 0) starts.push_back(rows);
  return starts;
}

template <class Row>
std::optional<std::vector<Index>> sort_rows(const Column& labels, Index rows, Team& team,
                                            Row* order) {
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
  std::vector<Index> offsets = {0};
  for (Index slot = 0; slot < span; ++slot) {
    Index next = offsets.back();
    for (auto& cursor : cursors) next += std::exchange(cursor[slot], static_cast<Row>(next));
    if (next > offsets.back()) offsets.push_back(next);
  }
  // The test holds unless another thread changes the labels meanwhile.
  for_each_row([order, rows](Row& cursor, Index row) {
    if (static_cast<Index>(cursor) < rows) order[cursor++] = static_cast<Row>(row);
  });
  return offsets;
}

template std::optional<std::vector<Index>> sort_rows(const Column&, Index, Team&, std::uint32_t*);
template std::optional<std::vector<Index>> sort_rows(const Column&, Index, Team&, Index*);

std::vector<Index> number_items(const std::byte* items, Index stride, Index size, Index rows,
                                Team& team, Index* codes) {
  struct Slot {
    std::uint64_t hash = 0;
    Index code = -1;
  };
  std::vector<Slot> table(1024);
  std::vector<Index> firsts;
  std::vector<std::byte> distinct;  // a compact copy of the items, to compare with

  // Linear probing. The hash of one word is a bijection, so there equal hashes are equal items.
  const auto find = [&](std::uint64_t hash, const std::byte* item) -> Slot& {
    for (std::uint64_t i = hash;; ++i) {
      Slot& slot = table[i & (table.size() - 1)];
      if (slot.code < 0) return slot;
      if (item == nullptr || slot.hash != hash) continue;
      if (size == 8 || size == 4 || size == 0 ||
          std::memcmp(item, &distinct[slot.code * size], size) == 0)
        return slot;
    }
  };
  // Hashing ahead lets the table's cache misses overlap.
  constexpr Index kBatch = 64;
  std::array<std::uint64_t, kBatch> hashes;
  const auto hash_batch = [&](Index first) {
    for (Index i = 0; i < std::min(kBatch, rows - first); ++i) {
      hashes[i] = hash_bytes(items + (first + i) * stride, size);
      __builtin_prefetch(&table[hashes[i] & (table.size() - 1)]);
    }
  };
  for (Index row = 0; row < rows; ++row) {
    if (row % kChunkRows == 0) team.checkpoint();
    if (row % kBatch == 0) hash_batch(row);
    const std::byte* item = items + row * stride;
    const std::uint64_t hash = hashes[row % kBatch];
    Slot& slot = find(hash, item);
    if (slot.code >= 0) {
      codes[row] = slot.code;
      continue;
    }
    slot = {hash, codes[row] = std::ssize(firsts)};
    firsts.push_back(row);
    distinct.insert(distinct.end(), item, item + size);
    if (firsts.size() * 3 < table.size()) continue;
    for (const Slot& old : std::exchange(table, std::vector<Slot>(2 * table.size()))) {
      if (old.code >= 0) find(old.hash, nullptr) = old;
    }
  }
  return firsts;
}

}  // namespace fitline
