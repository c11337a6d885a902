// A cache-sized copy of some rows, screened: rows that are left out have weight and values 0.
#pragma once

#include "fitline/simd/gather.hpp"
#include "fitline/simd/readers.hpp"

namespace fitline::FITLINE_ISA {

// What screening found, lane by lane.
template <int N>
struct Survey {
  Pack count = 0.0;
  Pack flaws = 0.0;
  Pack heaviest = 0.0;
  Vec<Pack, N> heaviest_point = filled<N>(Pack(0.0));
  Vec<Pack, N> largest = filled<N>(Pack(0.0));
};

template <int N>
struct Block {
  std::array<Plane, N> high;
  std::array<Plane, N> low;  // only where `wide`
  std::array<bool, N> wide = {};
  Plane weight;    // -0.0 marks a row that was left out for not being finite
  Index size = 0;  // the doubles in each plane, after screening: a multiple of kLanes

  [[nodiscard]] bool any_wide() const { return std::ranges::find(wide, true) != wide.end(); }

  [[nodiscard]] Planes<double, N> reader() const {
    Planes<double, N> planes;
    UNROLLED_FOR (int j = 0; j < N; ++j) planes.plane[j] = high[j].data();
    return planes;
  }

  [[nodiscard]] FITLINE_INLINE Vec<Pack, N> low_parts(Index place) const {
    Vec<Pack, N> parts;
    UNROLLED_FOR (int j = 0; j < N; ++j) parts[j] = wide[j] ? load_pack(&low[j][place]) : Pack(0.0);
    return parts;
  }

  // Copies the values, unscreened.
  void fill(const Source& source, const Gather& gather) {
    UNROLLED_FOR (int j = 0; j < N; ++j)
      wide[j] = gather.column(source.values[j], high[j].data(), low[j]);
  }

  // Calls use(reader) for one set's values, in place if it can and from a copy if not.
  template <class Use>
  FITLINE_INLINE void read(const Source& source, const Rows& rows, const Use& use) {
    wide = {};
    if (read_directly<N>(source, rows, use)) return;
    fill(source, Gather(source, rows));
    use(reader());
  }

  // Copies and screens one set, given the reader of its values.
  template <class Reader>
  Survey<N> screen(const Source& source, const Rows& rows, const Reader& values) {
    if (source.weighted()) Gather(source, rows).weights(weight);
    Screening screening{*this, source.weighted()};
    for_each_pack(values, rows.count, [&](Index row, const Vec<Pack, N>& point, PackMask present) {
      screening.add(row, point, present);
    });
    size = ceil_div(rows.count, kLanes) * kLanes;
    return screening.finish(source, {&rows, 1});
  }

  Survey<N> load(const Source& source, const Rows& rows) {
    Survey<N> survey;
    read(source, rows, [&](const auto& values) { survey = screen(source, rows, values); });
    return survey;
  }

  // After the caller has written new values and weights. Rows that are not finite count as flaws.
  Survey<N> screen_again() {
    Screening screening{*this, true};
    for (Index place = 0; place < size; place += kLanes)
      screening.add(place, reader().load(place), PackMask(true));
    return screening.survey;
  }

  // Copies and screens sets side by side, each padded to `length` rows.
  Survey<N> load(const Source& source, std::span<const Rows> sets, Index length) {
    if (!fill_by_transposing(source, sets, length)) fill(source, Gather(source, sets));
    if (source.weighted()) Gather(source, sets).weights(weight);
    const int used = static_cast<int>(sets.size());
    const Pack begin = from_lanes([&](int lane) { return lane < used ? -sets[lane].first : 0; });
    const Pack end = from_lanes([&](int lane) { return lane < used ? sets[lane].count : 0; });
    const Planes<double, N> values = reader();
    Screening screening{*this, source.weighted()};
    size = length * kLanes;
    Pack row(0.0);
    for (Index place = 0; place < length * kLanes; place += kLanes, row += 1.0) {
      screening.add(place, values.load(place), row >= begin && row < end);
    }
    return screening.finish(source, sets);
  }

 private:
  // The fast way to set common layouts side by side. It reads `length` rows of every set, so the
  // source must have them.
  bool fill_by_transposing(const Source& source, std::span<const Rows> sets, Index length) {
    const auto in_reach = [&](const Rows& rows) {
      return rows.first >= 0 && rows.first + length <= source.rows;
    };
    if (sets.size() != kLanes || !std::ranges::all_of(sets, in_reach)) return false;
    bool done = false;
    read_directly<N>(source, sets[0], [&]<class Reader>(const Reader&) {
      constexpr int kWidth = Reader::kRunWidth;
      using Value = typename Reader::Value;
      if (length * kWidth < kLanes) return;
      for (int j = 0; j < N; j += kWidth) {
        const Column& column = source.values[j];
        std::array<const Value*, kLanes> runs;
        for (int lane = 0; lane < kLanes; ++lane) {
          const std::byte* start =
              source.start(column, sets[lane].set) + sets[lane].first * column.stride;
          runs[lane] = reinterpret_cast<const Value*>(start);
        }
        transpose_runs<kWidth>(runs, length * kWidth, &high[j]);
      }
      wide = {};
      done = true;
    });
    return done;
  }

  // Value i of each run goes to row i / Width of plane i % Width.
  template <int Width, class Value>
  FITLINE_INLINE static void transpose_runs(const std::array<const Value*, kLanes>& runs,
                                            Index count, Plane* planes) {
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

  struct Screening {
    Block& block;
    bool weighted;
    std::array<bool, N> wide = block.wide;
    Survey<N> survey = {};
    Pack lightest = 0.0;

    FITLINE_INLINE void add(Index place, const Vec<Pack, N>& point, PackMask present) {
      const Pack zero(0.0);
      const Pack given = select(present, weighted ? load_pack(&block.weight[place]) : 1.0, zero);
      Pack probe = given * zero;  // 0 if the whole row is finite, else NaN
      UNROLLED_FOR (int j = 0; j < N; ++j) probe = mul_add(point[j], zero, probe);
      const PackMask finite = probe == zero;
      const PackMask kept = finite && given > zero;
      const PackMask flawed = !finite && given != zero;
      const Pack used = select(kept, given, select(flawed, -0.0, zero));
      const PackMask heavier = used > survey.heaviest;
      lightest = select(given < zero, given, lightest);
      survey.count = select(kept, survey.count + 1.0, survey.count);
      survey.flaws = select(flawed, survey.flaws + 1.0, survey.flaws);
      survey.heaviest = max(survey.heaviest, used);
      used.store_aligned(&block.weight[place]);
      UNROLLED_FOR (int j = 0; j < N; ++j) {
        const Pack value = select(kept, point[j], zero);
        value.store_aligned(&block.high[j][place]);
        survey.largest[j] = max(survey.largest[j], abs(value));
        survey.heaviest_point[j] = select(heavier, value, survey.heaviest_point[j]);
        if (wide[j]) {
          select(kept, load_pack(&block.low[j][place]), zero).store_aligned(&block.low[j][place]);
        }
      }
    }

    FITLINE_INLINE Survey<N> finish(const Source& source, std::span<const Rows> sets) {
      const bool refused = source.nan_policy == NanPolicy::raise && any(survey.flaws > 0.0);
      if (refused || any(lightest < 0.0)) {
        for (const Rows& rows : sets) refuse_bad_rows(source, rows);
      }
      if (source.nan_policy == NanPolicy::omit) survey.flaws = 0.0;
      return survey;
    }
  };
};

}  // namespace fitline::FITLINE_ISA
