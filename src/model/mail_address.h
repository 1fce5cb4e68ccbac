// Which texts Rota hands to a mail program as an address.
#pragma once

#include <string_view>

#include "model/result.h"

namespace rota {

// NAME or NAME@DOMAIN, such that no mail program can take it for an option, a pipe, a file, a
// second address or a second header.
Result<void> check_mail_address(std::string_view address);

}  // namespace rota
