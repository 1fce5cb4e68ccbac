// `rota complete PROGRAM [WORD...] CURRENT`: what the scripts in packaging/completion ask.
//
// PROGRAM is rota or rotad, and CURRENT is the word under the cursor, which may be empty. The first
// line of the answer is `nothing`, `folders`, `files` or `commands`: what the shell should add.
// Each further line is a whole word that starts with CURRENT, a tab, and a description.
#pragma once

#include <string>
#include <vector>

namespace rota::cli {

int complete(const std::vector<std::string>& arguments);

}  // namespace rota::cli
