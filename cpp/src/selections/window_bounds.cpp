#include "selections/window_bounds.hpp"

#include <cmath>
#include <mutex>

#include "input/checks.hpp"
#include "platform/fold.hpp"
#include "platform/memory.hpp"

namespace fitline {
namespace {

// Keys are in the order of the values. Integers keep every digit, as unsigned numbers.
template <class Key, class Value>
bool to_key(Value value, Key& key) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63U;
  if constexpr (std::is_floating_point_v<Key>) {
    key = split(value).high;
    return std::isfinite(key);
  } else if constexpr (std::is_same_v<Value, Ticks>) {
    key = static_cast<Key>(value.count) ^ kSign;
    return key != 0;
  } else if constexpr (std::is_integral_v<Value>) {
    key = static_cast<Key>(+value) ^ (std::is_signed_v<Value> ? kSign : 0);
    return true;
  }
  return false;
}

}  // namespace

// Whether an earlier key, and a later one, lie in the window at t.
template <class Key>
struct Reach {
  Key back;
  Key ahead;

  explicit Reach(const Rolling& by) {
    if constexpr (std::is_floating_point_v<Key>) {
      back = ahead = (static_cast<double>(by.window) + by.extra_span) / (by.center ? 2 : 1);
    } else {
      const double extra = std::min(by.extra_span, 0x1p63);
      const Key above = by.window + static_cast<Key>(std::ceil(extra));
      back = by.center ? above / 2 + above % 2 : above;
      ahead = (by.window + static_cast<Key>(extra)) / 2;
    }
  }

  [[nodiscard]] bool holds_earlier(Key t, Key key) const {
    return std::is_floating_point_v<Key> ? static_cast<bool>((key > t - back) | (key == t))
                                         : t - key < back;
  }
  [[nodiscard]] bool holds_later(Key t, Key key) const {
    return std::is_floating_point_v<Key> ? key <= t + ahead : key - t <= ahead;
  }
};

WindowBounds::WindowBounds(const Rolling& by, const Source& source, Team& team)
    : rows_(source.rows),
      order_(by.within ? by.within->order : Column()),
      offsets_(by.within ? std::vector(by.within->offsets.begin(), by.within->offsets.end())
                         : std::vector<Index>{0, rows_}),
      ranges_(static_cast<Range*>(allocate_large(rows_, sizeof(Range))), std::free) {
  check_order(source, team);
  if (!by.on) {
    const Index ahead = by.center ? (by.window - 1) / 2 : 0;
    longest_ = std::min(by.window, rows_);
    for_each_part(team, [&](Index low, Index high, Index first, Index end) {
      const Index back = by.window - 1 - ahead;
      Range* ranges = ranges_.get();
      for (Index place = first; place < end; ++place) {
        ranges[place] = {static_cast<std::uint32_t>(std::max(low, place - back)),
                         static_cast<std::uint32_t>(std::min(high, place + 1 + ahead))};
      }
    });
    return;
  }
  Points column;
  column.coordinates[0] = by.on;
  column.dims = 1;
  column.rows = rows_;
  column.nan_policy = source.nan_policy;
  column.names[0] = "on";
  const Source on(column);
  const bool whole = by.on.type > Type::extended && by.on.type != Type::boolean;
  const auto find = [&] {
    return whole ? by_span<std::uint64_t>(by, on, team) : by_span<double>(by, on, team);
  };
  if (find()) return;
  set_aside_missing(on);
  require(find(), "on was changed during the call");
}

// Each row's fit is written where the order says, so a row that it lacks would never be.
void WindowBounds::check_order(const Source& source, Team& team) const {
  if (!order_) return;
  const auto scramble = [](std::uint64_t row) { return (row * 0x9E3779B97F4A7C15U) ^ (row * row); };
  const auto of_chunk = [&](Index first, Index count) {
    std::array<std::uint64_t, 1> balance = {};
    std::array<Index, 512> rows;
    for (Index done = 0; done < count; done += std::ssize(rows)) {
      const Rows part = Rows{0, first, count, &order_}.part(done, std::ssize(rows));
      list_rows(source, part, rows.data());
      for (Index i = 0; i < part.count; ++i)
        balance[0] += scramble(rows[i]) - scramble(part.first + i);
    }
    return balance;
  };
  require(sum_chunks(rows_, team, 2, of_chunk)[0] == 0, "within must list every row once");
}

// Moves those rows to the front of the order, before any group.
void WindowBounds::set_aside_missing(const Source& on) {
  std::vector<std::uint32_t> kept;
  std::vector<Index> offsets;
  auto next = offsets_.begin();
  for (Index place = 0; place <= rows_; ++place) {
    for (; next != offsets_.end() && *next == place; ++next) offsets.push_back(std::ssize(kept));
    if (place == rows_) break;
    const Index row = row_at(place);
    const bool grouped = place >= offsets_.front() && place < offsets_.back();
    const bool absent = grouped && row_state(on, 0, row) != RowState::used;
    if (absent) refuse_bad_rows(on, {0, row, 1});
    (absent ? own_order_ : kept).push_back(static_cast<std::uint32_t>(row));
  }
  missing_ = std::ssize(own_order_);
  for (Index& offset : offsets) offset += missing_;
  own_order_.insert(own_order_.end(), kept.begin(), kept.end());
  order_ = Column::of(own_order_.data());
  offsets_ = std::move(offsets);
}

// Calls fill(low, high, first, end) for places first to end of the group at places low to high.
// Places in no group get empty windows.
template <class Fill>
void WindowBounds::for_each_part(Team& team, const Fill& fill) {
  const auto outside = [&](Index first, Index end, Index at) {
    std::fill(ranges_.get() + first, ranges_.get() + end,
              Range{static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(at)});
  };
  const Index start = offsets_.front();
  const Index stop = offsets_.back();
  outside(0, start, start);
  outside(stop, rows_, stop);
  team.run(ceil_div(stop - start, kChunkRows), 4.0 * static_cast<double>(rows_), [&](Index task) {
    const Index first = start + task * kChunkRows;
    const Index end = std::min(stop, first + kChunkRows);
    for (auto group = std::ranges::upper_bound(offsets_, first) - 1; *group < end; ++group)
      fill(group[0], group[1], std::max(first, group[0]), std::min(end, group[1]));
  });
}

// Returns false if a value is missing.
template <class Key>
bool WindowBounds::by_span(const Rolling& by, const Source& on, Team& team) {
  const std::unique_ptr<Key, void (*)(void*)> memory(
      static_cast<Key*>(allocate_large(rows_, sizeof(Key))), std::free);
  Key* keys = memory.get();
  std::atomic<bool> complete = true;
  with_decoder(on.values[0], [&]<class Decode>(Decode) {
    for_each_part(team, [&, column = on.values[0]](Index, Index, Index first, Index end) {
      bool present = true;
      for (Index place = first; place < end; ++place)
        present &= to_key(Decode::raw(column.data + row_at(place) * column.stride), keys[place]);
      if (!present) complete = false;
    });
  });
  if (!complete) return false;

  const Reach<Key> reach(by);
  std::mutex mutex;
  Index stray = rows_;
  for_each_part(team, [&](Index low, Index, Index first, Index end) {
    for (Index place = std::max(low + 1, first); place < end; ++place) {
      if (keys[place] >= keys[place - 1]) [[likely]]
        continue;
      const std::scoped_lock lock(mutex);
      stray = std::min(stray, row_at(place));
    }
  });
  if (stray < rows_) {
    throw std::invalid_argument(std::string("on must be sorted") +
                                (by.within ? " within each group" : "") + ", but falls at row " +
                                std::to_string(stray) + "; sort the rows by it");
  }

  for_each_part(team, [&, keys, reach, center = by.center](Index low, Index high, Index first,
                                                           Index end) {
    if (first == end) return;
    const Key start = keys[first];
    Index back = std::partition_point(keys + low, keys + first,
                                      [&](Key key) { return !reach.holds_earlier(start, key); }) -
                 keys;
    Index ahead = std::partition_point(keys + first, keys + (center ? high : first),
                                       [&](Key key) { return reach.holds_later(start, key); }) -
                  keys;
    Index longest = 0;
    Range* ranges = ranges_.get();
    for (Index place = first; place < end; ++place) {
      const Key t = keys[place];
      // Mostly a few rows leave at a time, and those are counted without a branch.
      constexpr Index kAhead = 4;
      if (back + kAhead <= place) {
        Index gone = 0;
        for (Index i = 0; i < kAhead; ++i) gone += reach.holds_earlier(t, keys[back + i]) ? 0 : 1;
        back += gone;
      }
      while (!reach.holds_earlier(t, keys[back])) ++back;
      ahead = std::max(ahead, place + 1);
      while (center && ahead < high && reach.holds_later(t, keys[ahead])) ++ahead;
      ranges[place] = {static_cast<std::uint32_t>(back), static_cast<std::uint32_t>(ahead)};
      longest = std::max(longest, ahead - back);
    }
    const std::scoped_lock lock(mutex);
    longest_ = std::max(longest_, longest);
  });
  return true;
}

}  // namespace fitline
