// What a notice about a job says: as a line, as a mail, and as a script's variables.
#pragma once

#include "controller/mail.h"
#include "core/cluster.h"

namespace rota::controller {

// "Job 812 (relax) has started on n[1-4]."
std::string notice_line(const core::Cluster& cluster, const core::NotifyOwner& news);
Mail notice_mail(const core::Cluster& cluster, const core::NotifyOwner& news, std::string address);
// The run of the site's script. docs/notices.md lists its variables.
Program notice_script(const core::Cluster& cluster, const core::NotifyOwner& news);

}  // namespace rota::controller
