#include "os/admin_environment.h"

#include "os/files.h"

namespace rota::os {

std::vector<std::string> admin_environment(const std::string& host, const std::string& user,
                                           const std::string& home) {
  std::string path{kStandardPath};
  const std::string own = parent_path(program_beside_this("rota").value_or("/usr/bin/rota"));
  if (compose(":{}:", path).find(compose(":{}:", own)) == std::string::npos)
    path = compose("{}:{}", own, path);
  return {"PATH=" + path, "HOME=" + home, "USER=" + user, "LOGNAME=" + user, "ROTA_NODE=" + host};
}

}  // namespace rota::os
