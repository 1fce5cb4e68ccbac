// Reading a job script as people save one: with a byte-order mark, CRLF, or no last line end.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::client {

// The text with LF line ends. Refuses what is not a script; `name` is for the message.
Result<std::string> clean_script(std::string bytes, std::string_view name);

// Reads no more than the limit allows. `-` is standard input. The failure is NotFound
// if it cannot be opened, and WrongState if it is empty.
Result<std::string> read_script(const std::string& path);

// A file that an option names, such as a list of nodes. It has a script's limit.
Result<std::string> read_option_file(const std::string& path);

// What messages call the script at `path`.
std::string_view script_name(std::string_view path);

}  // namespace rota::client
