#include <array>

#include "cli/admin_commands.h"
#include "cli/image/actions.h"

namespace rota::cli::admin {

int image(const std::vector<std::string>& arguments) {
  constexpr auto kActions = std::to_array<images::Action>({
      {"build", "make a new version from Debian's packages", images::build},
      {"import", "make a new version from a root folder or a tar file", images::import_root},
      {"list", "list the versions, and the machines that boot each", images::list},
      {"rollback", "put another version into service", images::rollback},
      {"remove", "delete a version", images::remove},
      {"explain", "say which layer gives a node a file", images::explain},
      {"payload", "add, list or remove what a machine can boot once", images::payload},
  });
  return images::run_action("rota image",
                            "Keeps the images that nodes boot. For admins, on the head.", kActions,
                            arguments);
}

}  // namespace rota::cli::admin
