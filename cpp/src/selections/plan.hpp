// Which rows go into which fit: a Selection, checked against the source.
#pragma once

#include "fitline/selection.hpp"
#include "input/source.hpp"
#include "platform/team.hpp"
#include "selections/window_bounds.hpp"

namespace fitline {

struct Plan {
  enum class Kind : std::uint8_t {
    stack,     // each set of the source, whole
    segments,  // rows offsets[i] to offsets[i + 1], or those places of `index`
    labelled,  // the rows whose label is key i
    lists,     // the `length` rows that line i of the matrix `index` names
    windows,   // the `length` rows that end at row i
    ranges,    // any other windows: see WindowBounds
    nearest,   // the `length` points nearest to query i, within `radius`
    within,    // the points within `radius` of query i
  };

  // `at` is the source of the selection's own `at`, if it has one.
  Plan(const Selection& selection, const Source& source, const Source* at);

  Kind kind = Kind::stack;
  Index fits = 1;
  Index length = 0;
  const Index* offsets = nullptr;
  Column index = {};
  Index list_stride = 0;
  Index min_count = 0;
  double radius = kInfinity;
  const Source* queries = nullptr;  // null for the points themselves

  const Labels* labels = nullptr;
  const Rolling* rolling = nullptr;
  Index set_rows = 0;
  std::optional<WindowBounds> bounds;  // of `ranges`, once prepared

  // The part of planning that takes time.
  void prepare(const Source& source, Team& team);

  [[nodiscard]] bool slides() const { return kind == Kind::windows || kind == Kind::ranges; }
  [[nodiscard]] bool searches() const { return kind == Kind::nearest || kind == Kind::within; }

  [[nodiscard]] bool lists_rows() const { return !searches() && kind != Kind::labelled; }

  // The three below serve the kinds that list their rows. They count the fits in
  // the order of working, and `result_of` says where each belongs among the results.
  [[nodiscard]] Index result_of(Index fit) const {
    return bounds ? fit - fit % set_rows + bounds->row_at(fit % set_rows) : fit;
  }

  [[nodiscard]] Rows rows_of(Index fit) const {
    if (bounds) {
      const auto [first, end] = bounds->at(fit % set_rows);
      return {fit / set_rows, first, end - first, bounds->order()};
    }
    if (kind == Kind::stack) return {fit, 0, length};
    if (kind == Kind::segments)
      return {0, offsets[fit], offsets[fit + 1] - offsets[fit], index ? &index : nullptr};
    if (kind == Kind::windows) {
      const Index count = std::min(length, fit + 1);
      return {0, fit + 1 - count, count};
    }
    return {0, 0, unpadded_length(fit), &index, fit * list_stride};
  }

  [[nodiscard]] Index unpadded_length(Index list) const;

  // The cost of fits 0 to fit - 1, in summed points.
  [[nodiscard]] double work_before(Index fit) const {
    constexpr double kSolveCost = 64;
    const double rows = kind == Kind::segments
                            ? static_cast<double>(offsets[fit] - offsets[0])
                            : static_cast<double>(fit) * static_cast<double>(length);
    return rows + kSolveCost * static_cast<double>(fit);
  }
};

// The places that a search for neighbours starts from, unless they are the points themselves.
const Points* queries_of(const Selection& selection);

struct Job {
  const Source& source;
  const Plan& plan;
  Team& team;
};

}  // namespace fitline
