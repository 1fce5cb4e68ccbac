#include "compat/pbs_status/record.h"

#include <algorithm>

#include "compat/pbs_status/cells.h"
#include "model/text.h"

namespace rota::compat::pbs_status {

void Record::add(std::string_view attribute, std::string_view value, Attribute::Kind kind) {
  if (!value.empty()) attributes.push_back({std::string{attribute}, printable(value), kind});
}

void Record::add_number(std::string_view attribute, std::int64_t value) {
  add(attribute, std::to_string(value), Attribute::Kind::Number);
}

void Record::add_date(std::string_view attribute, Time time) {
  attributes.push_back({std::string{attribute}, date_text(time), Attribute::Kind::Date, time});
}

const Attribute* Record::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

}  // namespace rota::compat::pbs_status
