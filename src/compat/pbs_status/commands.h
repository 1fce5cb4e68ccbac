// The commands of Torque and PBS Pro that look at jobs and nodes, or act on those that exist.
// Each takes the options of both; the cluster's dialect decides what they print.
#pragma once

#include <string>
#include <vector>

namespace rota::compat::pbs_status {

int qstat(const std::vector<std::string>& arguments);
int qselect(const std::vector<std::string>& arguments);
int qdel(const std::vector<std::string>& arguments);
int qhold(const std::vector<std::string>& arguments);
int qrls(const std::vector<std::string>& arguments);
int qsig(const std::vector<std::string>& arguments);
int pbsnodes(const std::vector<std::string>& arguments);
int pbspeek(const std::vector<std::string>& arguments);

}  // namespace rota::compat::pbs_status
