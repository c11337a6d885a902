#include "selections/buckets.hpp"

#include <bit>
#include <cstring>

namespace fitline {
namespace {

constexpr Index kBucketRows = 16'384;  // at least, on average
constexpr Index kStepRows = 2048;

unsigned shift_for(std::uint64_t span, Index rows) {
  const auto buckets = static_cast<std::uint64_t>(std::max<Index>(rows / kBucketRows, 1));
  const auto width = std::min<std::uint64_t>(span / buckets, kMostSlots - 1);
  return static_cast<unsigned>(std::bit_width(width));
}

template <Index Size>
void move_rows(const std::byte* from, Index stride, std::span<const Index> places, std::byte* to) {
  for (const Index place : places) {
    std::memcpy(to + place * Size, from, Size);
    from += stride;
  }
}

}  // namespace

Buckets::Buckets(const Source& source, const Labels& by, Team& team)
    : by_(by),
      copy_(source),
      shift_(shift_for(above_first(by.keys.back()) + 1, source.rows)),
      starts_((above_first(by.keys.back()) >> shift_) + 2),
      slots_(source.rows) {
  const Index rows = source.rows;
  for (int j = 0; j < source.width; ++j) copy_.values[j] = make_room(source.values[j], rows);
  if (source.weights) copy_.weights = make_room(source.weights, rows);
  for (const Column& mask : source.masks) masks_.push_back(make_room(mask, rows));
  copy_.masks = masks_;

  // Each part of the rows has its own cursors, so the order does not depend on the threads. One
  // more bucket takes the rows that have no key.
  const Index parts = std::clamp<Index>(rows / kChunkRows, 1, team.workers());
  std::vector<std::vector<Index>> cursors(parts, std::vector<Index>(starts_.size()));
  const auto for_each_step = [&](const auto& visit) {
    team.run(parts, 4.0 * static_cast<double>(rows), [&](Index part) {
      const Index end = rows * (part + 1) / parts;
      for (Index first = rows * part / parts; first < end; first += kStepRows) {
        if (first / kStepRows % 16 == 0) team.checkpoint();
        visit(first, std::min(kStepRows, end - first), std::span(cursors[part]));
      }
    });
  };
  for_each_step([&](Index first, Index count, std::span<Index> counts) {
    for_each_label(first, count,
                   [=](Index, std::uint64_t bucket, std::uint64_t) { ++counts[bucket]; });
  });
  for (Index bucket = 0, next = 0; bucket <= size(); ++bucket) {
    starts_[bucket] = next;
    for (std::vector<Index>& own : cursors) next += std::exchange(own[bucket], next);
  }
  for_each_step(
      [&](Index first, Index count, std::span<Index> own) { scatter(first, count, own); });
}

Index Buckets::first_fit(Index bucket) const {
  const auto is_before = [&](Index key) {
    return std::cmp_less(above_first(key) >> shift_, bucket);
  };
  return std::ranges::partition_point(by_.keys, is_before) - by_.keys.begin();
}

Column Buckets::make_room(const Column& column, Index rows) {
  const Index size = with_decoder(column, []<class Decode>(Decode) { return Decode::kSize; });
  std::byte* room = memory_.emplace_back(rows * size).data();
  moves_.push_back({column, room, size});
  return {room, size, kSharedBySets.data(), column.type, column.swapped};
}

// Calls visit(i, bucket, slot).
template <class Visit>
void Buckets::for_each_label(Index first, Index count, const Visit& visit) const {
  with_labels(by_.labels, [&](const auto label) {
    const auto low = static_cast<std::uint64_t>(by_.keys.front());
    const auto keyless = static_cast<std::uint64_t>(size());
    const unsigned shift = shift_;
    for (Index i = 0; i < count; ++i) {
      const std::uint64_t above = static_cast<std::uint64_t>(+label(first + i)) - low;
      visit(i, std::min(above >> shift, keyless), above & ((std::uint64_t{1} << shift) - 1));
    }
  });
}

void Buckets::scatter(Index first, Index count, std::span<Index> cursors) {
  const auto scratch = make_scratch<std::array<Index, kStepRows>>();
  const std::span places(scratch->data(), count);
  std::uint16_t* slots = slots_.data();
  const Index last = copy_.rows - 1;  // another thread may have changed the labels meanwhile
  for_each_label(first, count, [=](Index i, std::uint64_t bucket, std::uint64_t slot) {
    places[i] = std::min(cursors[bucket]++, last);
    slots[places[i]] = static_cast<std::uint16_t>(slot);
  });
  for (const auto& [from, to, size] : moves_) {
    constexpr std::array kMovers = {move_rows<1>, move_rows<2>, move_rows<4>, move_rows<8>,
                                    move_rows<16>};
    kMovers.at(std::countr_zero(static_cast<std::uint64_t>(size)))(from.data + first * from.stride,
                                                                   from.stride, places, to);
  }
}

}  // namespace fitline
