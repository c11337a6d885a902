// A cache-sized copy of some rows, screened: rows that are left out have weight and values 0.
#pragma once

#include "input/transposed.hpp"

namespace fitline::FITLINE_ISA {

FITLINE_INLINE Pack each_lane(std::span<const Rows> sets, Index Rows::* field) {
  return from_lanes([&](std::size_t lane) { return lane < sets.size() ? sets[lane].*field : 0; });
}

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
      wide[j] = gather.column(source.values[j], source.origins[j], high[j].data(), low[j]);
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
    if (source.weighted()) Gather(source, rows).weights(weight.data());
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

  // Copies sets side by side, each padded with rubbish to `length` rows.
  void fill(const Source& source, std::span<const Rows> sets, Index length) {
    wide = {};
    size = length * kLanes;
    if (!fill_by_transposing<N>(source, sets, length, high.data()))
      fill(source, Gather(source, sets));
  }

  Survey<N> screen(const Source& source, std::span<const Rows> sets) {
    if (source.weighted()) Gather(source, sets).weights(weight.data());
    const Pack begin = -each_lane(sets, &Rows::first);
    const Pack end = each_lane(sets, &Rows::count);
    const Planes<double, N> values = reader();
    Screening screening{*this, source.weighted()};
    Pack row(0.0);
    for (Index place = 0, stop = size; place < stop; place += kLanes, row += 1.0) {
      screening.add(place, values.load(place), row >= begin && row < end);
    }
    return screening.finish(source, sets);
  }

 private:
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
