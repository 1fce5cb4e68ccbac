// /etc/intel/icr, where a cluster names the versions of Intel's specification that it keeps to.
#pragma once

#include "check/survey.h"

namespace rota::check {

inline constexpr std::string_view kIcrFile = "/etc/intel/icr";

// The value of CLUSTER_READY_VERSION, if it is set. Refuses any line but a blank one, a comment or
// a plain assignment.
Result<std::optional<std::string>> read_icr(std::string_view text);
// `text`, with `version` added to that variable and all else kept.
Result<std::string> with_version(std::string_view text, const std::string& version);
// On every host. None is changed if one has a file that cannot be read.
Result<void> declare_version(const Survey& survey, const std::string& version);

}  // namespace rota::check
