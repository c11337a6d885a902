// A column of text in Arrow's memory, read in place through Arrow's C stream interface.
#pragma once

#include <cstring>
#include <deque>

#include "fitline/labels.hpp"
#include "names.hpp"

namespace fitline::bindings {

// These three have the layouts that the interface lays down.
struct ArrowSchema {
  const char* format;
  std::array<const char*, 2> name_and_metadata;
  std::array<std::int64_t, 2> flags_and_child_count;
  std::array<void*, 2> children_and_dictionary;
  void (*release)(ArrowSchema*);
  void* own;
};

struct ArrowChunk {
  std::int64_t length, null_count, offset, buffer_count, child_count;
  const char** buffers;
  std::array<void*, 2> children_and_dictionary;
  void (*release)(ArrowChunk*);
  void* own;
};

struct ArrowStream {
  int (*get_schema)(ArrowStream*, ArrowSchema*);
  int (*get_next)(ArrowStream*, ArrowChunk*);
  const char* (*get_last_error)(ArrowStream*);
  void (*release)(ArrowStream*);
  void* own;
};

template <class Struct>
struct Released : Struct {
  Released() : Struct{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

class ArrowText {
 public:
  explicit ArrowText(py::handle column) : capsule_(field<"__arrow_c_stream__">(column)()) {
    auto* stream =
        static_cast<ArrowStream*>(PyCapsule_GetPointer(capsule_.ptr(), "arrow_array_stream"));
    if (stream == nullptr) throw py::error_already_set();
    const auto check = [](int code) {
      if (code != 0) throw py::value_error("the labels cannot be read as an Arrow stream");
    };
    Released<ArrowSchema> schema;
    check(stream->get_schema(stream, &schema));
    format_ = schema.format;
    while (is_text()) {
      ArrowChunk& chunk = chunks_.emplace_back();
      check(stream->get_next(stream, &chunk));
      if (chunk.release == nullptr) break;
      starts_.push_back(starts_.back() + chunk.length);
    }
  }

  [[nodiscard]] bool is_text() const { return format_ == "u" || format_ == "U" || format_ == "vu"; }
  [[nodiscard]] Index rows() const { return starts_.back(); }

  // As a TextReader.
  void operator()(Index row, std::span<std::string_view> out) const {
    while (!out.empty()) {
      const auto end = std::ranges::upper_bound(starts_, row);
      const ArrowChunk& chunk = chunks_[end - starts_.begin() - 1];
      const auto part = out.first(std::min<Index>(std::ssize(out), *end - row));
      const Index first = chunk.offset + row - end[-1];
      if (format_.size() == 2) {
        read(chunk, first, part, viewed);
      } else if (format_[0] == 'u') {
        read(chunk, first, part, between_offsets<std::int32_t>);
      } else {
        read(chunk, first, part, between_offsets<std::int64_t>);
      }
      row += std::ssize(part);
      out = out.subspan(part.size());
    }
  }

 private:
  template <class T>
  static std::size_t number_at(const char* buffer, Index i) {
    T value;
    std::memcpy(&value, buffer + i * sizeof value, sizeof value);
    return static_cast<std::size_t>(value);
  }

  template <class Offset>
  static std::string_view between_offsets(const ArrowChunk& chunk, Index i) {
    const std::size_t start = number_at<Offset>(chunk.buffers[1], i);
    const std::size_t size = number_at<Offset>(chunk.buffers[1], i + 1) - start;
    return {size > 0 ? chunk.buffers[2] + start : "", size};
  }

  // Four words: the size, and then a short text itself, or a prefix, a buffer and an offset.
  static std::string_view viewed(const ArrowChunk& chunk, Index i) {
    const char* view = chunk.buffers[1] + 16 * i;
    const auto word = [&](Index j) { return number_at<std::int32_t>(view, j); };
    return {word(0) <= 12 ? view + 4 : chunk.buffers[2 + word(2)] + word(3), word(0)};
  }

  template <class Text>
  static void read(const ArrowChunk& chunk, Index i, std::span<std::string_view> out,
                   const Text& text) {
    const char* valid = chunk.null_count != 0 ? chunk.buffers[0] : nullptr;
    for (std::string_view& item : out) {
      const bool present =
          valid == nullptr || (number_at<std::uint8_t>(valid, i / 8) >> i % 8 & 1U) != 0;
      item = present ? text(chunk, i) : std::string_view();
      ++i;
    }
  }

  py::object capsule_;
  std::string format_;
  std::deque<Released<ArrowChunk>> chunks_;
  std::vector<Index> starts_ = {0};  // of each chunk, and the end
};

}  // namespace fitline::bindings
