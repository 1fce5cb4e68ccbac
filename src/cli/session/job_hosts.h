// Which of a job's nodes a host name or address means.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rota::cli {

struct JobHosts {
  std::vector<std::string> nodes;
  std::vector<std::string> listed;  // What the node file calls each. May be empty.
  std::string here;                 // The node that this process is on. May be empty.

  // From the variables of the job that this process is in. No nodes if there is none.
  static JobHosts of_own_job();

  // By a node's name, its name on a network (n1-ib), its full name, or an address of either. The
  // name service is asked only about the last two.
  std::optional<std::string> find(const std::string& host) const;
};

}  // namespace rota::cli
