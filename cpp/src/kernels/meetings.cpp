// Hands groups of lines to a Vertex: short ones side by side, and a long one over all the lanes.
#include "figures/vertex.hpp"
#include "input/block.hpp"
#include "kernels/entry_points.hpp"
#include "kernels/solving.hpp"

namespace fitline::FITLINE_ISA {
namespace {

template <int D>
class Meeter {
 public:
  Meeter(const Call& call, std::span<const RecordsView> parts)
      : job_(call.job), ledger_(call), parts_(parts) {}

  void add(Index fit, const Rows& rows) {
    if (rows.count > kLongestInLane) return meet_long_group(fit, rows);
    groups_[waiting_.count] = rows;
    if (waiting_.add(fit)) finish();
  }

  void finish() {
    if (waiting_.count == 0) return;
    const std::span<const Rows> groups(groups_.data(), waiting_.count);
    start(groups, false);
    const Pack lengths = each_lane(groups, &Rows::count);
    const Index longest = std::ranges::max(groups, {}, &Rows::count).count;
    for (const RecordsView& part : parts_) {
      Lines starts = {};
      for (int lane = 0; lane < waiting_.count; ++lane) starts[lane] = start_of(part, groups[lane]);
      for (Index i = 0; i < longest; ++i) {
        Lines lines = {};
        for (int lane = 0; lane < waiting_.count; ++lane) {
          if (i < groups[lane].count) lines[lane] = starts[lane] + offset_of(part, groups[lane], i);
        }
        take(part, lines, lengths > static_cast<double>(i));
      }
    }
    ledger_.store(vertex_.solve(), waiting_);
    waiting_.count = 0;
  }

 private:
  using Lines = std::array<const std::byte*, kLanes>;  // null for none

  void meet_long_group(Index fit, const Rows& rows) {
    start({&rows, 1}, true);
    for (const RecordsView& part : parts_) {
      for (Index first = 0; first < rows.count; first += kLanes) {
        if (first % kBlockRows == 0) job_.team.checkpoint();
        Lines lines = {};
        for (int lane = 0; lane < std::min<Index>(kLanes, rows.count - first); ++lane)
          lines[lane] = start_of(part, rows) + offset_of(part, rows, first + lane);
        take(part, lines, first_lanes(rows.count - first));
      }
    }
    ledger_.store(vertex_.solve(), Places{1, true, {fit}});
  }

  static const std::byte* start_of(const RecordsView& part, const Rows& rows) {
    return start_of_set(part.first, part.stack, rows.set);
  }

  [[nodiscard]] Index offset_of(const RecordsView& part, const Rows& rows, Index i) const {
    return (rows.index == nullptr ? rows.first + i : row_number(job_.source, rows, i)) *
           part.first.stride;
  }

  // Each group's origin is the point of its first line that has one.
  void start(std::span<const Rows> groups, bool joined) {
    std::array<Vec<double, kLanes>, D + 1> firsts = {};
    for (int lane = 0; lane < std::ssize(groups); ++lane) {
      const auto read_first = [&](const RecordsView& part) {
        for (Index i = 0; i < groups[lane].count; ++i) {
          const Record<double> line(
              part, start_of(part, groups[lane]) + offset_of(part, groups[lane], i));
          if (std::isnan(line[LineColumns(D).direction])) continue;
          for (int j = 0; j < D; ++j) firsts[j][lane] = line[point_column(part.form) + j];
          firsts[D][lane] = line[LineColumns(D).spread];
          return true;
        }
        return false;
      };
      std::ignore = std::ranges::any_of(parts_, read_first);
    }
    const auto pack = [&](int j) {
      return joined ? Pack(firsts[j][0]) : load_pack(firsts[j].data());
    };
    Vec<Pack, D> origin;
    UNROLLED_FOR (int j = 0; j < D; ++j) origin[j] = pack(j);
    vertex_.start(origin, pack(D), joined);
  }

  void take(const RecordsView& part, Lines lines, PackMask present) {
    std::ranges::replace(lines, nullptr, part.first.data);
    const RecordsView view = {part.form, Column::of(copy_.data()->data()), sizeof(copy_[0])};
    for (int column = 0, columns = part.form.columns(); column < columns; ++column) {
      from_lanes([&](int lane) {
        return Decoder<double>::raw(lines[lane] + column * part.column_stride);
      }).store_unaligned(copy_[column].data());
    }
    vertex_.add(Record<Pack>(view, view.first.data, kLanes), present);
  }

  const Job& job_;
  Ledger<D> ledger_;
  std::span<const RecordsView> parts_;
  Vertex<D> vertex_;
  Places waiting_;
  std::array<Rows, kLanes> groups_;
  std::array<Vec<double, kLanes>, kMostColumns> copy_;
};

template <int D>
void meet_in(const Call& call, std::span<const RecordsView> parts) {
  share_fits(call.job.plan, call.job.team, 8, [&] { return Meeter<D>(call, parts); });
}

}  // namespace

void meet_lines(const Call& call, std::span<const RecordsView> parts) {
  parts.front().form.dims == 2 ? meet_in<2>(call, parts) : meet_in<3>(call, parts);
}

}  // namespace fitline::FITLINE_ISA
