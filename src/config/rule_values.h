// The values of the keys that say who may have what. Only this folder's sources include this
// header.
#pragma once

#include "config/values.h"

namespace rota::config {

// Users, names from [groups], Unix groups as @NAME, and "*". It may be empty.
Result<std::vector<std::string>> read_people(const Value& value);
Result<std::string> read_person(const Value& value);
Result<std::vector<std::string>> read_names(const Value& value);
Result<std::int32_t> read_points(const Value& value);
// NAME = POINTS, in a table.
Result<std::vector<Points>> read_points_table(const Value& value);
Result<Duration> read_cpu_hours(const Value& value);
Result<GrantPeriod> read_grant_period(const Value& value);
Result<std::int32_t> read_signal(const Value& value);
Result<std::string> read_mail_domain(const Value& value);

// The names of periods and the hours in a value, one by one and as they are written.
Result<std::vector<std::string>> read_hours_words(const Value& value);
Result<WeekHours> read_hours(const Value& value, const std::vector<Period>& periods);

}  // namespace rota::config
