// `rota cc`: runs a compiler with the libraries that -N names, and labels what it links.
#pragma once

#include <string>
#include <vector>

namespace rota::cli::compile {

int cc(const std::vector<std::string>& arguments);

}  // namespace rota::cli::compile
