#include "selections/plan.hpp"

#include "input/checks.hpp"
#include "selections/label_reader.hpp"

namespace fitline {
namespace {

Column checked_index(const Column& index) {
  require(holds(index, Type::i32) || holds(index, Type::u32) || holds(index, Type::i64) ||
              holds(index, Type::u64),
          "indices must be 32-bit or 64-bit integers, in the machine's byte order");
  return index;
}

struct Planner {
  Plan& plan;
  const Source& source;

  void operator()(const Sets&) const {
    plan.fits = source.sets;
    plan.length = source.rows;
  }

  void check(const Segments& by) const {
    const Index limit = by.order ? by.order_size : source.rows;
    if (by.offsets.empty() || by.offsets.front() < 0 || by.offsets.back() > limit ||
        !std::ranges::is_sorted(by.offsets)) {
      throw std::invalid_argument("offsets must rise from 0 or more to at most " +
                                  std::to_string(limit));
    }
  }

  void operator()(const Segments& by) const {
    check(by);
    plan.kind = Plan::Kind::segments;
    plan.fits = std::ssize(by.offsets) - 1;
    plan.offsets = by.offsets.data();
    if (by.order) plan.index = checked_index(by.order);
  }

  void operator()(const Labels& by) const {
    require(by.labels || source.rows == 0, "labels has no data");
    require(lie_close(by.keys), "keys must rise, by less than kMostLabelSpan in all");
    plan.kind = Plan::Kind::labelled;
    plan.labels = &by;
    plan.fits = std::ssize(by.keys);
    plan.length = source.rows / std::max<Index>(plan.fits, 1);
  }

  void operator()(const Lists& by) const {
    require(by.fits >= 0 && by.length >= 0 && (by.indices || by.fits == 0 || by.length == 0),
            "indices must be a matrix");
    plan.kind = Plan::Kind::lists;
    plan.fits = by.fits;
    plan.length = by.length;
    plan.index = checked_index(by.indices);
    plan.list_stride = by.line_stride;
    plan.set_rows = source.rows;
  }

  void operator()(const Rolling& by) const {
    const double span = static_cast<double>(by.window) + by.extra_span;
    require(
        by.min_count >= 1 && (by.on ? by.window >= 0 && by.extra_span >= 0 && is_positive(span)
                                    : by.window >= 2 && by.min_count <= by.window),
        "window must be at least 2 rows or a positive span, and min_count from 1 to those rows");
    if (by.within) check(*by.within);
    if (by.within && by.within->order) {
      checked_index(by.within->order);
      require(by.within->order_size == source.rows, "within must list every row once");
    }
    const bool plain = !by.on && !by.within && !by.center && source.stack.empty();
    require(plain || source.rows <= kMostHeldPoints,
            "windows with on, within or center, or along a stack, take at most 2147483647 rows");
    plan.kind = plain ? Plan::Kind::windows : Plan::Kind::ranges;
    plan.rolling = &by;
    plan.set_rows = source.rows;
    plan.fits = source.sets * source.rows;
    plan.length = by.on ? 2 : std::min(by.window, Index{1} << 61);
    plan.min_count = by.min_count;
  }

  void operator()(const Nearest& by) const {
    search(Plan::Kind::nearest);
    require(by.k >= 1, "k must be at least 1");
    if (by.radius) {
      (*this)(Within{*by.radius});
      plan.kind = Plan::Kind::nearest;
    } else if (by.k > source.rows) {
      throw std::invalid_argument("k must be at most the number of points, " +
                                  std::to_string(source.rows) + "; got " + std::to_string(by.k));
    }
    plan.length = std::min(by.k, source.rows);
  }

  void operator()(const Within& by) const {
    search(Plan::Kind::within);
    require(is_positive(by.radius), "radius must be positive and finite");
    plan.radius = by.radius;
  }

  void search(Plan::Kind kind) const {
    const Source& at = plan.queries != nullptr ? *plan.queries : source;
    require(at.dims == source.dims && at.stack.empty(),
            "at must be one set, with as many coordinates as the points");
    refuse_vast_cloud(std::max(source.rows, at.rows));
    plan.kind = kind;
    plan.fits = at.rows;
  }
};

}  // namespace

Plan::Plan(const Selection& selection, const Source& source, const Source* at) : queries(at) {
  require(source.stack.empty() || std::holds_alternative<Sets>(selection) ||
              std::holds_alternative<Rolling>(selection),
          "a selection works on one set of rows, and not on a stack");
  std::visit(Planner{*this, source}, selection);
}

void Plan::prepare(const Source& source, Team& team) {
  if (kind == Kind::ranges && fits > 0 && !bounds)
    length = bounds.emplace(*rolling, source, team).longest();
}

Index Plan::unpadded_length(Index list) const {
  return with_decoder(index, [&](auto decode) {
    Index count = length;
    for (const std::byte* first = index.data + list * list_stride; count > 0; --count) {
      const double last = decode(first + (count - 1) * index.stride).high;
      if (last != -1 && last != static_cast<double>(set_rows)) break;
    }
    return count;
  });
}

const Points* queries_of(const Selection& selection) {
  if (const auto* nearest = std::get_if<Nearest>(&selection)) return nearest->at;
  if (const auto* within = std::get_if<Within>(&selection)) return within->at;
  return nullptr;
}

}  // namespace fitline
