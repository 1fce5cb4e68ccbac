// What people write above the columns of a list of machines.
#pragma once

#include <cstdint>
#include <string_view>

namespace rota::cli {

enum class SheetField : std::uint8_t {
  Unknown,
  Password,
  Name,
  Mac,
  Ip,
  Bmc,
  BmcUser,
  BmcProtocol,
  Class,
  Image,
  Disk,
  Storage,
  Roles,
};

// Case, spaces and punctuation do not count, nor does a remark in brackets.
SheetField field_under(std::string_view heading);

}  // namespace rota::cli
