// Memory for large results, and scratch for the kernels.
//
// A thread's stack may be as small as 128 KB, so scratch is on the heap. Each thread keeps the few
// buffers that it has used until it ends, which makes taking one cost a few nanoseconds.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "platform/numbers.hpp"

namespace fitline {

// Uninitialised, and for std::free to release. Throws std::bad_alloc.
void* allocate_large(Index count, Index item_size);

template <class T>
struct LargeAllocator {
  using value_type = T;

  LargeAllocator() = default;
  template <class U>
  explicit LargeAllocator(const LargeAllocator<U>&) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_large(static_cast<Index>(count), sizeof(T)));
  }
  void deallocate(T* memory, std::size_t) noexcept { std::free(memory); }
  void construct(T*) noexcept {}
  bool operator==(const LargeAllocator&) const = default;
};

// For trivial types. Its new elements are uninitialised.
template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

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
