// Enums that know the names of their members, so that messages and bindings need no second list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#define FITLINE_ENUM(Name, ...)                   \
  enum class Name : std::uint8_t { __VA_ARGS__ }; \
  constexpr std::string_view member_list(Name) { return #__VA_ARGS__; }

namespace fitline {

template <class Enum>
inline constexpr int kMemberCount = 1 + std::ranges::count(member_list(Enum{}), ',');

// "too_few" for Status::too_few.
template <class Enum>
constexpr std::string_view name_of(Enum member) {
  std::string_view rest = member_list(member);
  for (int i = 0; i < static_cast<int>(member); ++i) rest.remove_prefix(rest.find(',') + 1);
  rest.remove_prefix(rest.find_first_not_of(' '));
  return rest.substr(0, rest.find_first_of(" ,"));
}

}  // namespace fitline
