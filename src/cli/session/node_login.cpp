#include "cli/session/node_login.h"

#include <unistd.h>

#include "os/users.h"

namespace rota::cli {

RunOptions node_login_options(const std::string& node) {
  RunOptions options;
  options.quiet = true;
  options.unbuffered = true;
  options.mpi = MpiChoice::None;
  options.session.login = true;
  options.job.spec.shape.named_nodes = {node};
  const std::string home = os::find_account(UserId{::getuid()}).value_or(os::Account{}).home;
  options.session.in_jobs_folder = ::access(home.c_str(), X_OK) != 0;
  options.job.spec.directory = options.session.in_jobs_folder ? "/" : home;
  return options;
}

}  // namespace rota::cli
