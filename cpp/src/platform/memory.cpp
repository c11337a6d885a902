#include "platform/memory.hpp"

#include <cstdlib>
#include <new>
#include <utility>

#include "platform/system.hpp"

namespace fitline {
namespace {

// Stands just before the memory that it describes.
struct alignas(kScratchAlignment) Buffer {
  Buffer* next;
  std::size_t bytes;
};

constexpr std::align_val_t kAlignment{kScratchAlignment};

struct SpareBuffers {
  Buffer* first = nullptr;

  ~SpareBuffers() {
    while (first != nullptr) ::operator delete(std::exchange(first, first->next), kAlignment);
  }
};

thread_local SpareBuffers spare;

}  // namespace

void* allocate_large(Index count, Index item_size) {
  if (count > std::numeric_limits<Index>::max() / item_size) throw std::bad_alloc();
  const auto bytes = static_cast<std::size_t>(std::max<Index>(count * item_size, 1));
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  ask_for_huge_pages(memory, bytes);
  return memory;
}

void* take_scratch(std::size_t bytes) {
  if (Buffer* buffer = spare.first) {
    spare.first = buffer->next;
    if (buffer->bytes >= bytes) return buffer + 1;
    ::operator delete(buffer, kAlignment);
  }
  return new (::operator new(sizeof(Buffer) + bytes, kAlignment)) Buffer{nullptr, bytes} + 1;
}

void return_scratch(void* memory) noexcept {
  Buffer* buffer = static_cast<Buffer*>(memory) - 1;
  buffer->next = std::exchange(spare.first, buffer);
}

}  // namespace fitline
