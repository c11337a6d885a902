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

}  // namespace

std::optional<std::vector<Index>> find_runs(const Column& labels, Index rows, Team& team) {
  std::atomic<bool> falls = false;
  std::vector<Index> starts;
  with_labels(labels, [&](const auto label) {
    const auto of_chunk = [&](Index first, Index count) {
      std::vector<Index> found;
      std::array<Index, 1024> buffer;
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
std::vector<Index> sort_rows(const Column& labels, Index rows, std::uint64_t lowest, Index span,
                             Team& team, Row* order) {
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
          for (Index row = first; row < std::min(end, first + kChunkRows); ++row) {
            const std::uint64_t slot = static_cast<std::uint64_t>(label(row)) - lowest;
            if (slot < static_cast<std::uint64_t>(span)) visit(cursor[slot], row);
          }
        }
      });
    });
  };

  for_each_row([](Row& count, Index) { ++count; });
  std::vector<Index> offsets(span + 1);
  for (Index slot = 0; slot < span; ++slot) {
    Index next = offsets[slot];
    for (auto& cursor : cursors) next += std::exchange(cursor[slot], static_cast<Row>(next));
    offsets[slot + 1] = next;
  }
  // The test holds unless another thread changes the labels meanwhile.
  for_each_row([order, rows](Row& cursor, Index row) {
    if (static_cast<Index>(cursor) < rows) order[cursor++] = static_cast<Row>(row);
  });
  return offsets;
}

template std::vector<Index> sort_rows(const Column&, Index, std::uint64_t, Index, Team&,
                                      std::uint32_t*);
template std::vector<Index> sort_rows(const Column&, Index, std::uint64_t, Index, Team&, Index*);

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
      if (size == 8 || size == 4 ||
          std::equal(item, item + size, distinct.data() + slot.code * size))
        return slot;
    }
  };
  for (Index row = 0; row < rows; ++row) {
    if (row % kChunkRows == 0) team.checkpoint();
    const std::byte* item = items + row * stride;
    const std::uint64_t hash = hash_bytes(item, size);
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
