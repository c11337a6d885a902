// A stack whose sets are neighbours in memory, and whose rows lie far apart, as in a cube with time
// first. Tiles of sets are transposed, so that each cache line is read once, and then measured as
// any stack is.
#include "selections/batcher.hpp"
#include "selections/routes.hpp"

namespace fitline::FITLINE_ISA {
namespace {

constexpr Index kTileSets = 64;
constexpr Index kMostRows = 1 << 15;

bool lies_across(const Source& source, const Column& column) {
  const Index size = holds(column, Type::f32) ? 4 : (holds(column, Type::f64) ? 8 : 0);
  const std::span strides(column.stack_strides, source.stack.size());
  return size > 0 && strides.back() == size && std::abs(column.stride) >= 64 &&
         reinterpret_cast<std::uintptr_t>(column.data) % size == 0 && column.stride % size == 0 &&
         std::ranges::all_of(strides, [=](Index stride) { return stride % size == 0; });
}

// The last axes of the stack, for as long as every column steps evenly through them.
Index sets_in_a_run(const Source& source) {
  const std::size_t last = source.stack.size() - 1;
  Index run = source.stack[last];
  for (std::size_t axis = last; axis-- > 0; run *= source.stack[axis]) {
    const auto is_even = [&](const Column& column) {
      return column.stack_strides[axis] == run * column.stack_strides[last];
    };
    if (!std::all_of(source.values.begin(), source.values.begin() + source.dims, is_even) ||
        !is_even(source.weights) || !std::ranges::all_of(source.masks, is_even))
      break;
  }
  return run;
}

// Set s of `from` becomes the run of values at to + s * pitch.
template <class T>
void transpose_tile(const Column& from, Index rows, Index sets, T* to, Index pitch) {
  using Batch = xsimd::batch<T>;
  constexpr Index kSide = Batch::size;
  const auto row_at = [&](Index row) {
    return reinterpret_cast<const T*>(from.data + std::min(row, rows - 1) * from.stride);
  };
  for (Index row = 0; row < rows; row += kSide) {
    std::array<const T*, kSide> starts;
    for (Index i = 0; i < kSide; ++i) {
      starts[i] = row_at(row + i);
      for (Index set = 0; set < sets; set += 64 / sizeof(T))
        FITLINE_PREFETCH(row_at(row + i + 16) + set);
    }
    Index set = 0;
    for (; set + kSide <= sets; set += kSide) {
      std::array<Batch, kSide> square;
      UNROLLED_FOR (Index i = 0; i < kSide; ++i) square[i] = Batch::load_unaligned(starts[i] + set);
      xsimd::transpose(square.data(), square.data() + kSide);
      UNROLLED_FOR (Index i = 0; i < kSide; ++i)
        square[i].store_unaligned(to + (set + i) * pitch + row);
    }
    for (; set < sets; ++set) {
      for (Index i = 0; i < kSide; ++i) to[set * pitch + row + i] = starts[i][set];
    }
  }
}

// Some neighbouring sets, as a stack of their own.
class Tile {
 public:
  explicit Tile(const Source& whole)
      : whole_(whole), part_(whole), pitch_((ceil_div(whole.rows, 16) | 1) * 16) {
    masks_.resize(whole.masks.size());
    part_.masks = masks_;
    part_.stack = {&part_.sets, 1};
  }
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;

  [[nodiscard]] const Source& source() const { return part_; }

  void load(Index first, Index sets) {
    const auto view = [&](Column column) {
      if (column) column.data = whole_.start(column, first);
      column.stack_strides += whole_.stack.size() - 1;
      return column;
    };
    part_.sets = sets;
    part_.weights = view(whole_.weights);
    std::ranges::transform(whole_.masks, masks_.begin(), view);
    for (int j = 0; j < whole_.dims; ++j) {
      part_.values[j] = view(whole_.values[j]);
      if (!lies_across(whole_, whole_.values[j])) continue;
      part_.values[j].type == Type::f32 ? copy<float>(j) : copy<double>(j);
    }
  }

 private:
  template <class T>
  void copy(int j) {
    copies_[j].resize(kTileSets * pitch_ * sizeof(T));
    T* values = reinterpret_cast<T*>(copies_[j].data());
    transpose_tile(part_.values[j], part_.rows, part_.sets, values, pitch_);
    set_strides_[j] = pitch_ * Index{sizeof(T)};
    part_.values[j] = Column::of(values);
    part_.values[j].stack_strides = &set_strides_[j];
  }

  const Source& whole_;
  Source part_;
  Index pitch_;  // an odd number of cache lines, so that the sets do not share cache sets
  std::vector<Column> masks_;
  std::array<LargeVector<std::byte>, 3> copies_;
  std::array<Index, 3> set_strides_ = {};
};

}  // namespace

bool is_cube(const Job& job) {
  const Source& source = job.source;
  return job.plan.kind == Plan::Kind::stack && !source.stack.empty() && source.sets > 0 &&
         source.rows > kLongestInLane && source.rows <= kMostRows && sets_in_a_run(source) >= 16 &&
         std::any_of(source.values.begin(), source.values.begin() + source.dims,
                     [&](const Column& column) { return lies_across(source, column); });
}

template <int D>
void measure_cube(const Job& job, const Sink<D>& sink) {
  const Source& source = job.source;
  const Index run = sets_in_a_run(source);
  const Index tiles_in_run = ceil_div(run, kTileSets);
  const Index tiles = source.sets / run * tiles_in_run;
  const Index task_tiles = ceil_div(Index{1} << 20, kTileSets * source.rows);
  job.team.run(ceil_div(tiles, task_tiles), 2 * job.plan.work_before(source.sets), [&](Index task) {
    Tile tile(source);
    Batcher<D> batcher(job, sink);
    for (Index i = task * task_tiles; i < std::min(tiles, (task + 1) * task_tiles); ++i) {
      const Index skipped = i % tiles_in_run * kTileSets;
      const Index first = i / tiles_in_run * run + skipped;
      tile.load(first, std::min(kTileSets, run - skipped));
      for (Index set = 0; set < tile.source().sets; ++set) {
        try {
          batcher.add(first + set, measure<D>(tile.source(), {set, 0, source.rows}, job.team));
        } catch (const std::invalid_argument&) {
          refuse_bad_rows(source,
                          {first + set, 0, source.rows});  // names the set as the caller does
          throw;
        }
      }
    }
    batcher.finish();
  });
}

template void measure_cube<2>(const Job&, const Sink<2>&);
template void measure_cube<3>(const Job&, const Sink<3>&);

}  // namespace fitline::FITLINE_ISA
