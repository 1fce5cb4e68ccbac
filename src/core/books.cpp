#include "core/books.h"

namespace rota::core {

ProjectStanding standing_of(const Cluster&, const Project&) { return {}; }
RunRecord run_so_far(const Cluster&, const Job&) { return {}; }

}  // namespace rota::core
