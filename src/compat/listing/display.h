// The options that squeue and sinfo share, and the rounds in which both print.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"
#include "compat/listing/layout.h"

namespace rota::compat::listing {

// What an option selects by. Without the option it has no value; an empty list selects nothing.
using Wanted = std::optional<std::vector<std::string>>;
bool admits(const Wanted& wanted, std::string_view word);
// Both replace an earlier value.
client::OptionAction set_words(Wanted& target);
client::OptionAction set_hosts(Wanted& target);

struct Display {
  std::optional<std::string> letters;  // -o.
  std::optional<std::string> names;    // -O.
  std::optional<std::string> sort;
  std::uint32_t interval = 0;  // Seconds. 0 prints once.
  bool no_header = false;
  bool long_form = false;
  bool keep_units = false;
  bool help_letters = false;
  bool help_names = false;
  bool help_states = false;
};

// `own`, followed by the options of Display, --clusters and --version. `json_cure` is for --json.
std::vector<client::Option> with_display_options(std::vector<client::Option> own, Display& display,
                                                 std::string_view json_cure);

// Empty if the variable is unset or empty.
std::optional<std::string> variable(const char* name);
// Applies each variable that is set as the option named beside it, and then reads the command line.
tl::expected<client::Arguments, int> read_line_over_variables(
    const client::Command& command, const std::vector<std::string>& arguments,
    std::initializer_list<std::pair<const char*, std::string_view>> variables);

// Answers --helpformat, --helpFormat or --helpstate, if one was given.
bool print_field_help(const Display& display, const Catalog& catalog, std::string_view states);
// That of -o or -O, or else `usual`.
Result<Layout> chosen_layout(const Display& display, const Catalog& catalog,
                             std::string_view usual);

// Writes "OPENING Unable to contact slurm controller", on which tools try again, and the cause.
// Of a request that is wrong, it writes only the cause.
int report_unreachable(std::string_view program, std::string_view opening, const Error& error);

// Is to print `title` before its heading, and gives an exit status. `several` is for clusters.
using Round = std::function<int(client::Connection&, const std::string& title, bool several)>;
// On each cluster; with --iterate, again and again until a round or the output fails.
int print_rounds(std::string_view program, const Display& display, const Round& round);

}  // namespace rota::compat::listing
