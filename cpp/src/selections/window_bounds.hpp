// Where each rolling window starts and ends.
//
// Windows count in places: the rows, ordered group by group. Neither end of a window lies before
// that of the window at the place before it.
#pragma once

#include <memory>
#include <vector>

#include "fitline/selection.hpp"
#include "input/source.hpp"
#include "platform/team.hpp"

namespace fitline {

class WindowBounds {
 public:
  struct Range {
    std::uint32_t first;
    std::uint32_t end;
  };

  // Throws where `on` falls, or has a missing value that the policy refuses.
  WindowBounds(const Rolling& by, const Source& source, Team& team);

  [[nodiscard]] Range at(Index place) const { return ranges_.get()[place]; }
  [[nodiscard]] const Range* ranges() const { return ranges_.get(); }
  // The row at each place. Null if they are in order already.
  [[nodiscard]] const Column* order() const { return order_ ? &order_ : nullptr; }
  // Returns use(row_at), so that a loop is compiled for each type of order.
  template <class Use>
  auto with_rows(const Use& use) const {
    const auto listed = [&]<class T>(T) {
      return use([data = order_.data, stride = order_.stride](Index place) {
        return static_cast<Index>(Decoder<T>::raw(data + place * stride));
      });
    };
    if (!order_) return use([](Index place) { return place; });
    return order_.type == Type::u32 || order_.type == Type::i32 ? listed(std::uint32_t{})
                                                                : listed(Index{});
  }
  [[nodiscard]] Index row_at(Index place) const {
    return with_rows([&](const auto& row) { return row(place); });
  }

  [[nodiscard]] Index longest() const { return longest_; }
  // The rows whose `on` is missing. They have empty windows, and are in no others.
  [[nodiscard]] std::span<const std::uint32_t> missing() const {
    return std::span(own_order_).first(missing_);
  }

 private:
  void check_order(const Source& source, Team& team) const;
  void set_aside_missing(const Source& on);
  template <class Key>
  bool by_span(const Rolling& by, const Source& on, Team& team);
  template <class Fill>
  void for_each_part(Team& team, const Fill& fill);

  Index rows_;
  Column order_;
  std::vector<Index> offsets_;
  std::vector<std::uint32_t> own_order_;
  Index missing_ = 0;
  Index longest_ = 0;
  std::unique_ptr<Range, void (*)(void*)> ranges_;
};

}  // namespace fitline
