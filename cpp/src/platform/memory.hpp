// Memory for large results, and scratch for the kernels.
//
// A thread's stack may be as small as 128 KB, so scratch is on the heap. Each thread keeps the few
// buffers that it has used until it ends, which makes taking one cost a few nanoseconds.
#pragma once

#include <memory>

#include "platform/numbers.hpp"

namespace fitline {

// Uninitialised, and for std::free to release. Throws std::bad_alloc.
void* allocate_large(Index count, Index item_size);

inline constexpr std::size_t kScratchAlignment = 64;
void* take_scratch(std::size_t bytes);
void return_scratch(void* memory) noexcept;

struct ReturnScratch {
  template <class T>
  void operator()(T* object) const noexcept {
    object->~T();
    return_scratch(object);
  }
};

template <class T>
using Scratch = std::unique_ptr<T, ReturnScratch>;

// As std::make_unique_for_overwrite.
template <class T>
Scratch<T> make_scratch() {
  static_assert(alignof(T) <= kScratchAlignment && std::is_nothrow_default_constructible_v<T>);
  return Scratch<T>(new (take_scratch(sizeof(T))) T);
}

}  // namespace fitline
