// Slurm's accounting commands. They read the controller's own records, and so need no set-up.
#pragma once

#include <string>
#include <vector>

namespace rota::compat::accounting {

int sacct(const std::vector<std::string>& arguments);
int sacctmgr(const std::vector<std::string>& arguments);
int seff(const std::vector<std::string>& arguments);
int sshare(const std::vector<std::string>& arguments);
int sstat(const std::vector<std::string>& arguments);

}  // namespace rota::compat::accounting
