#include "client/remote/choice.h"

#include <unistd.h>

#include <algorithm>
#include <initializer_list>

#include "client/clusters.h"
#include "client/defaults_file.h"
#include "os/environment.h"

namespace rota::client {
namespace {

bool has_value(const char* variable) { return !os::own_variable(variable).empty(); }

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::string connection_path() {
  const std::string defaults = defaults_path();
  return defaults.empty() ? "" : defaults.substr(0, defaults.rfind('/')) + "/connection";
}

bool uses_remote() {
  if (has_value("ROTA_SOCKET")) return false;
  if (has_value("ROTA_URL")) return true;
  return !has_value("ROTA_DIR") && ::access(connection_path().c_str(), F_OK) == 0 &&
         known_clusters().empty();
}

Reach reach_of(std::string_view name, bool link) {
  if (link) {
    return is_one_of(name, {"pbsnodes", "pbspeek", "projinfo", "qalter",   "qdel", "qhold",
                            "qrls",     "qselect", "qsig",     "qstat",    "qsub", "sacct",
                            "sacctmgr", "sbatch",  "scancel",  "scontrol", "seff", "sinfo",
                            "squeue",   "srun",    "sshare",   "sstat"})
               ? Reach::Remote
               : Reach::ClusterOnly;
  }
  if (is_one_of(name, {"cancel",  "clusters", "defaults", "device",  "history", "hold",
                       "logs",    "message",  "node",     "nodes",   "op",      "power",
                       "preempt", "project",  "queue",    "release", "requeue", "reserve",
                       "rights",  "run",      "sensors",  "shell",   "show",    "signal",
                       "submit",  "update",   "usage",    "wait",    "when",    "why"})) {
    return Reach::Remote;
  }
  return is_one_of(name, {"build", "console", "exec", "reimage", "sync"}) ? Reach::ClusterOnly
                                                                          : Reach::Here;
}

}  // namespace rota::client
