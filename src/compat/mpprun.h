// mpprun: `rota run` under the name that it has at NSC.
#pragma once

#include <string>
#include <vector>

namespace rota::compat {

int mpprun(const std::vector<std::string>& arguments);

}  // namespace rota::compat
