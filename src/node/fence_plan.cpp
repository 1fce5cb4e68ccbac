#include "node/fence_plan.h"

#include <algorithm>

namespace rota::node {

bool CgroupFolder::has(std::string_view controller) const {
  return std::find(controllers.begin(), controllers.end(), controller) != controllers.end();
}

}  // namespace rota::node
