// Any bytes as a part of a URL or of a header.
#pragma once

#include <string>
#include <string_view>

namespace rota::web {

// All but letters, digits and -._~ become %XX.
std::string percent_encoded(std::string_view bytes);
// A % that no two digits follow stays as it is.
std::string percent_decoded(std::string_view text);

}  // namespace rota::web
