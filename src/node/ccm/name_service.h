// A job's own /etc/hosts, /etc/passwd and /etc/group: the node's, with the job's nodes, its owner
// and the site's extra hosts. So its many logins ask no name server, and work where there is none.
#pragma once

#include <string>
#include <vector>

#include "launch/job_variables.h"

namespace rota::node {

struct NameFile {
  std::string name;  // In /etc.
  std::string text;
};

// Those that differ from the node's. May wait for a directory server.
std::vector<NameFile> job_name_files(const launch::JobSite& site);

// The site's lines come first. Of the job's, those that name a host of the node's own file
// are left out.
std::string merge_hosts(const std::vector<std::string>& sites, std::string_view nodes_own,
                        std::string_view jobs);

}  // namespace rota::node
