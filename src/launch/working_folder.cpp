#include "launch/working_folder.h"

namespace rota::launch {

std::string working_folder(const Job& job, const std::string& scratch, const std::string& wanted) {
  if (!job.spec->no_shared_files) return wanted;
  if (wanted == job.spec->directory) return scratch;
  // Nodes may keep their scratch in different places, but from the run's name on the paths agree.
  const std::size_t name = scratch.rfind(compose("{}.{}", number(job.id), number(job.attempt)));
  if (name == std::string::npos) return wanted;
  const std::string common = scratch.substr(scratch.rfind('/', name));
  const std::size_t found = (wanted + '/').find(common + '/');
  return found == std::string::npos ? wanted : scratch + wanted.substr(found + common.size());
}

}  // namespace rota::launch
