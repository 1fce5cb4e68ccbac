#include "cli/admin_commands.h"
#include "cli/image/actions.h"
#include "cli/verbs.h"

namespace rota::cli::admin {

int image(const std::vector<std::string>& arguments) {
  const VerbCommand command{
      .name = "rota image",
      .usage = "[OPTIONS] ...",
      .summary = "Keeps the images that nodes boot. For admins, on the head.",
      .verbs = {
          {"build", "make a new version from Debian's packages", images::build},
          {"import", "make a new version from a root folder or a tar file", images::import_root},
          {"list", "list the versions, and the machines that boot each", images::list},
          {"rollback", "put another version into service", images::rollback},
          {"remove", "delete a version", images::remove},
          {"explain", "say which layer gives a node a file", images::explain},
          {"payload", "add, list or remove what a machine can boot once", images::payload},
      }};
  return run_verb(command, arguments);
}

}  // namespace rota::cli::admin
