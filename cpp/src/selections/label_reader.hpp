// Reads integer labels as their own type.
#pragma once

#include <stdexcept>
#include <utility>

#include "fitline/selection.hpp"
#include "input/decoders.hpp"

namespace fitline {

// The most groups that are measured chunk by chunk.
inline constexpr Index kMostSlots = 2048;

// Calls use(label), where label(row) reads the column's own integer type.
template <class Use>
void with_labels(const Column& labels, const Use& use) {
  with_decoder(labels, [&]<class T, bool Swapped>(Decoder<T, Swapped>) {
    if constexpr (std::is_integral_v<T> && !Swapped) {
      use([data = labels.data, stride = labels.stride](Index row) {
        return Decoder<T>::raw(data + row * stride);
      });
    } else {
      throw std::invalid_argument("labels must be integers in the machine's byte order");
    }
  });
}

// Whether they may be the keys of `Labels`.
inline bool lie_close(std::span<const Index> keys) {
  std::uint64_t next = 0;
  return std::ranges::all_of(keys, [&](Index key) {
    const auto slot = static_cast<std::uint64_t>(key) - static_cast<std::uint64_t>(keys.front());
    return slot >= std::exchange(next, slot + 1) && slot < kMostLabelSpan;
  });
}

}  // namespace fitline
