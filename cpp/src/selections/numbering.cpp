// Gives equal runs of bytes equal numbers, by hashing.
#include <numeric>

#include "fitline/labels.hpp"
#include "input/checks.hpp"
#include "input/decoders.hpp"
#include "platform/fold.hpp"

namespace fitline {
namespace {

constexpr std::size_t kLongestExactKey = 16;

constexpr std::uint64_t stirred(std::uint64_t word) {
  word *= 0x9E3779B97F4A7C15U;
  return word ^ (word >> 32U);
}

// With its size, it is the whole of a short item, and a digest of a longer one.
struct ItemKey {
  std::uint64_t head = 0;
  std::uint64_t tail = 0;

  bool operator==(const ItemKey&) const = default;
  [[nodiscard]] std::uint64_t hash() const { return stirred(stirred(head) + tail); }

  FITLINE_INLINE static ItemKey of(std::string_view item) {
    const auto* bytes = reinterpret_cast<const std::byte*>(item.data());
    const std::size_t size = item.size();
    const auto word = [&](std::size_t at) { return Decoder<std::uint64_t>::raw(bytes + at); };
    if (size >= 8) {
      ItemKey key = {word(0), word(size - 8)};
      for (std::size_t at = 8; at + 8 < size; at += 8) key.head = stirred(key.head) + word(at);
      return key;
    }
    if (size >= 4)
      return {Decoder<std::uint32_t>::raw(bytes), Decoder<std::uint32_t>::raw(bytes + size - 4)};
    ItemKey key;
    for (const char letter : item) key.head = key.head << 8U | static_cast<unsigned char>(letter);
    return key;
  }
};

// A table with linear probing.
class Numbering {
 public:
  std::vector<std::string_view> items;  // by their numbers
  std::vector<Index> firsts;            // the rows where they first appeared

  FITLINE_INLINE void expect(const ItemKey& key) const {
    FITLINE_PREFETCH(&slots_[key.hash() & mask_]);
  }

  FITLINE_INLINE Code number(std::string_view item, const ItemKey& key, Index row) {
    for (std::uint64_t i = key.hash();; ++i) {
      Slot& slot = slots_[i & mask_];
      if (slot.code < 0) return add(slot, item, key, row);
      if (slot.key == key && slot.size == capped(item.size()) &&
          (item.size() <= kLongestExactKey || items[slot.code] == item))
        return slot.code;
    }
  }

 private:
  struct Slot {
    ItemKey key;
    std::uint32_t size = 0;
    Code code = -1;
  };

  static std::uint32_t capped(std::size_t size) {
    return static_cast<std::uint32_t>(std::min(size, kLongestExactKey + 1));
  }

  FITLINE_NOINLINE Code add(Slot& slot, std::string_view item, const ItemKey& key, Index row) {
    require(std::ssize(items) < std::numeric_limits<Code>::max(),
            "there must be fewer than 2147483647 distinct labels");
    const auto code = static_cast<Code>(items.size());
    slot = {key, capped(item.size()), code};
    items.push_back(item);
    firsts.push_back(row);
    if (items.size() * (slots_.size() < 16'384 ? 8 : 2) > slots_.size()) grow();
    return code;
  }

  void grow() {
    mask_ = 2 * mask_ + 1;
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(mask_ + 1))) {
      std::uint64_t i = old.key.hash();
      while (old.code >= 0 && slots_[i & mask_].code >= 0) ++i;
      if (old.code >= 0) slots_[i & mask_] = old;
    }
  }

  std::size_t mask_ = 63;
  std::vector<Slot> slots_ = std::vector<Slot>(mask_ + 1);
};

std::vector<Code> first_numbers(std::size_t count) {
  std::vector<Code> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// read(first, out) writes the items from that row on. A missing one has no data.
template <class Read>
void number_rows(const Read& read, Index first, Index end, Numbering& table, Code* codes,
                 Team& team) {
  constexpr Index kBatch = 64;  // hashed ahead, so that the table's cache misses overlap
  std::array<std::string_view, kBatch> items;
  std::array<ItemKey, kBatch> keys;
  for (Index row = first; row < end; row += kBatch) {
    if ((row - first) % kChunkRows == 0) team.checkpoint();
    const Index count = std::min(kBatch, end - row);
    read(row, std::span(items.data(), count));
    for (Index i = 0; i < count; ++i) table.expect(keys[i] = ItemKey::of(items[i]));
    for (Index i = 0; i < count; ++i)
      codes[row + i] = items[i].data() != nullptr ? table.number(items[i], keys[i], row + i) : -1;
  }
}

// Each thread numbers its own rows. renumber(table) then gives the final number of each item.
template <class Read, class Renumber>
void number_all(const Read& read, std::span<Code> codes, const Execution& execution,
                const Renumber& renumber) {
  const Index rows = std::ssize(codes);
  const double work = 10.0 * static_cast<double>(rows);
  Team team(execution, work);
  const Index parts = rows < 4 * kChunkRows ? 1 : std::min(team.workers(), 8);
  const auto start = [&](Index part) { return rows / parts * part + std::min(part, rows % parts); };
  std::vector<Numbering> tables(parts);
  team.run(parts, work, [&](Index part) {
    number_rows(read, start(part), start(part + 1), tables[part], codes.data(), team);
  });

  std::vector<std::vector<Code>> places(parts);  // of each part's items in the first table
  places[0] = first_numbers(tables[0].items.size());
  for (Index part = 1; part < parts; ++part) {
    for (Index i = 0; const std::string_view item : tables[part].items) {
      if (i % kChunkRows == 0) team.checkpoint();
      places[part].push_back(tables[0].number(item, ItemKey::of(item), tables[part].firsts[i++]));
    }
  }
  const std::vector<Code> numbers = renumber(tables[0]);
  team.run(parts, work / 8, [&](Index part) {
    for (Code& place : places[part]) place = numbers[place];
    const Code* own = places[part].data();
    for (Code& code : codes.subspan(start(part), start(part + 1) - start(part)))
      code = code < 0 ? code : own[code];
  });
}

}  // namespace

std::vector<Index> number_items(const std::byte* items, Index stride, Index size,
                                std::span<Code> codes, const Execution& execution) {
  const auto read = [=](Index row, std::span<std::string_view> out) {
    for (std::string_view& item : out)
      item = {reinterpret_cast<const char*>(items + row++ * stride),
              static_cast<std::size_t>(size)};
  };
  std::vector<Index> firsts;
  number_all(read, codes, execution, [&](Numbering& table) {
    firsts = std::move(table.firsts);
    return first_numbers(firsts.size());
  });
  return firsts;
}

std::vector<std::string_view> number_texts(const TextReader& read, std::span<Code> codes,
                                           const Execution& execution) {
  std::vector<std::string_view> texts;
  number_all(read, codes, execution, [&](const Numbering& table) {
    std::vector<Code> order = first_numbers(table.items.size());
    std::ranges::sort(order, {}, [&](Code code) { return table.items[code]; });
    std::vector<Code> ranks(order.size());
    for (const Code code : order) {
      ranks[code] = static_cast<Code>(texts.size());
      texts.push_back(table.items[code]);
    }
    return ranks;
  });
  return texts;
}

}  // namespace fitline
