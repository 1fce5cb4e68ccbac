// `rota node import`. It is in rota-tools, since reading a file however it was saved takes zlib.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

// `arguments` follow the word `import`. The result is the exit status.
int import_machines(const std::vector<std::string>& arguments);

}  // namespace rota::cli
