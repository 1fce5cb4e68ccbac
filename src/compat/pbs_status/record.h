// Record: all that PBS tells of one job, queue, server or node, whatever the format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.h"

namespace rota::compat::pbs_status {

struct Attribute {
  enum class Kind : std::uint8_t {
    Text,
    Number,
    Date,       // Torque's XML has it in seconds.
    Variables,  // NAME=VALUE,...: an object in JSON.
    Jobs,       // ID/CPU, ...: an array of ids in JSON.
  };

  std::string name;  // "queue", or "Resource_List.mem" for a member of a group.
  std::string value;
  Kind kind = Kind::Text;
  Time time{};
};

// The members of a group must be added one after the other.
struct Record {
  std::string name;
  std::vector<Attribute> attributes;

  // An empty value is left out, as PBS leaves out what is not set. The rest is made printable.
  void add(std::string_view attribute, std::string_view value,
           Attribute::Kind kind = Attribute::Kind::Text);
  void add_number(std::string_view attribute, std::int64_t value);
  void add_date(std::string_view attribute, Time time);
  // Null if it is not set.
  const Attribute* find(std::string_view attribute) const;
};

}  // namespace rota::compat::pbs_status
