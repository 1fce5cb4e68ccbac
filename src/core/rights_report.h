// All that the site's rules allow one user.
#pragma once

#include "model/rights_view.h"
#include "policy/people.h"

namespace rota::core {

RightsView report_rights(const Settings& settings, const policy::Person& person, bool admin);

}  // namespace rota::core
