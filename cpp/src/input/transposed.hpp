// Sets side by side in the lanes, by transposing in registers.
#pragma once

#include "input/gather.hpp"
#include "input/readers.hpp"

namespace fitline::FITLINE_ISA {

// Value i of each run goes to row i / Width of plane i % Width.
template <int Width, class Value>
FITLINE_INLINE void transpose_runs(const std::array<const Value*, kLanes>& runs, Index count,
                                   Plane* planes) {
  const auto ahead =
      static_cast<std::uintptr_t>(std::max<Index>(4096, 2 * kLanes * count * sizeof(Value)));
  for (Index next = 0; next < count; next += kLanes) {
    const auto first = static_cast<std::uint32_t>(std::min(next, count - kLanes));
    Vec<Pack, kLanes> square;
    UNROLLED_FOR (int lane = 0; lane < kLanes; ++lane) {
      prefetch_ahead(runs[lane] + first, ahead);
      square[lane] = load_pack(runs[lane] + first);
    }
    transpose(square);
    UNROLLED_FOR (std::uint32_t i = 0; i < kLanes; ++i) {
      square[i].store_aligned(&planes[(first + i) % Width][(first + i) / Width * kLanes]);
    }
  }
}

// For N columns from `first` on. Returns false unless the layout is a common one. It reads `length`
// rows of every set, so the source must have them.
template <int N>
bool fill_by_transposing(const Source& source, std::span<const Rows> sets, Index length,
                         Plane* planes, int first = 0) {
  const auto in_reach = [&](const Rows& rows) {
    return rows.first >= 0 && rows.first + length <= source.rows;
  };
  if (sets.size() != kLanes || !std::ranges::all_of(sets, in_reach)) return false;
  bool done = false;
  read_directly<N>(
      source, sets[0],
      [&]<class Reader>(const Reader&) {
        constexpr int kWidth = Reader::kRunWidth;
        using Value = typename Reader::Value;
        if (length * kWidth < kLanes) return;
        for (int j = 0; j < N; j += kWidth) {
          const Column& column = source.values[first + j];
          std::array<const Value*, kLanes> runs;
          for (int lane = 0; lane < kLanes; ++lane) {
            const std::byte* start =
                source.start(column, sets[lane].set) + sets[lane].first * column.stride;
            runs[lane] = reinterpret_cast<const Value*>(start);
          }
          transpose_runs<kWidth>(runs, length * kWidth, planes + first + j);
        }
        done = true;
      },
      first);
  return done;
}

}  // namespace fitline::FITLINE_ISA
