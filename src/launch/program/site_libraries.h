// The site's [libraries], as each agent keeps them in a file beside its socket. So `rota cc` and
// `rota run` ask no daemon, and a site without any pays for one failed open().
#pragma once

#include "model/site.h"

namespace rota::launch {

// With no libraries there is no file.
Result<void> publish_site_libraries(const std::string& agent_socket,
                                    const std::vector<SiteLibrary>& libraries);
// None if the file cannot be read.
std::vector<SiteLibrary> read_site_libraries(const std::string& agent_socket);

}  // namespace rota::launch
