// A copy of a source's rows, partitioned by the high bits of their labels. Each bucket then has few
// groups, and fits in cache.
#pragma once

#include "platform/fold.hpp"
#include "platform/memory.hpp"
#include "selections/label_reader.hpp"
#include "selections/plan.hpp"

namespace fitline {

class Buckets {
 public:
  Buckets(const Source& source, const Labels& by, Team& team);

  [[nodiscard]] Index size() const { return std::ssize(starts_) - 1; }
  // Bucket b has the rows from start(b) up to start(b + 1), of the keys from first_fit(b) on.
  [[nodiscard]] Index start(Index bucket) const { return starts_[bucket]; }
  [[nodiscard]] Index first_fit(Index bucket) const;
  [[nodiscard]] const Source& source() const { return copy_; }
  // The low bits of each row's label, and of a key.
  [[nodiscard]] Column slots() const { return Column::of(slots_.data()); }
  [[nodiscard]] Index slot_of(Index key) const {
    return static_cast<Index>(above_first(key) & ((std::uint64_t{1} << shift_) - 1));
  }

 private:
  struct Move {
    Column from;
    std::byte* to;
    Index size;
  };

  [[nodiscard]] std::uint64_t above_first(Index key) const {
    return static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(by_.keys.front());
  }
  Column make_room(const Column& column, Index rows);
  template <class Visit>
  void for_each_label(Index first, Index count, const Visit& visit) const;
  void scatter(Index first, Index count, std::span<Index> cursors);

  const Labels& by_;
  Source copy_;
  unsigned shift_;
  std::vector<Index> starts_;
  std::vector<Column> masks_;
  std::vector<LargeVector<std::byte>> memory_;
  std::vector<Move> moves_;
  LargeVector<std::uint16_t> slots_;
};

}  // namespace fitline
