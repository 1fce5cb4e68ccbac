// One record in XML or JSON. Its texts are printable already, so only markup needs escaping.
#pragma once

#include <string>
#include <string_view>

#include "compat/pbs_status/record.h"

namespace rota::compat::pbs_status {

std::string record_xml(const Record& record, std::string_view element,
                       std::string_view name_element);

// A member of the document's second level, laid out as PBS Pro does: people grep it.
std::string record_json(const Record& record);

}  // namespace rota::compat::pbs_status
