// One table-driven option parser, for every command and for the directive lines of job scripts.
//
// It reads what getopt_long reads: -t10, -t 10, --time=10, --time 10, bundled letters, unambiguous
// prefixes and `--`. It also knows the slips that word processors and habit make, and answers them
// with the corrected line. If two entries share a name or a letter, the earlier one has it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::client {

using OptionAction = std::function<Result<void>(std::string_view value)>;

// What becomes of another scheduler's option. --help lists each kind, and docs/compatibility.md is
// tested against that.
enum class Support : std::uint8_t { Works, NoEffect, Refused };

struct Option {
  std::string_view name;   // Without the dashes. Empty if it has only a letter.
  char letter = 0;         // 0 if it has none.
  std::string_view value;  // For --help: "TIME". Empty takes no value; "[=MODE]" is optional.
  std::string_view help;   // Empty leaves it out of --help and of suggestions.
  OptionAction apply;      // A failure is reported after the option's name.
  Support support = Support::Works;
  std::uint8_t release = 1;  // The N of the release 0.N that added it to its command.
};

// For an option that a released command gains: it takes no abbreviation from an older one.
Option added_in(std::uint8_t release, Option option);
Option ignored_option(std::string_view name, char letter, std::string_view value = "");
// `cure` completes "Rota does not support this option; ...", and must outlive the table.
Option refused_option(std::string_view name, char letter, std::string_view value,
                      std::string_view cure);

// Actions for the usual cases. `target` must outlive the table.
OptionAction set_flag(bool& target);
OptionAction set_text(std::string& target);
OptionAction set_text(std::optional<std::string>& target);
OptionAction add_words(std::vector<std::string>& target);  // Splits the value at commas.
OptionAction no_effect();

template <typename T, typename Parse>
OptionAction set_parsed(T& target, Parse parse) {
  return [&target, parse](std::string_view text) -> Result<void> {
    auto parsed = parse(text);
    if (!parsed) return pass_on(parsed);
    target = std::move(*parsed);
    return {};
  };
}

// A whole number from `least` to kMaxCount.
Result<std::uint32_t> parse_count(std::string_view text, std::uint32_t least = 1);

enum class Operands : std::uint8_t {
  None,
  Anywhere,    // Options may follow operands.
  EndOptions,  // The first operand is a program, and the rest of the line is its own.
};

struct Command {
  std::string_view name;     // "rota queue".
  std::string_view usage;    // "[OPTIONS] [JOB...]".
  std::string_view summary;  // Whole sentences, wrapped by hand.
  std::vector<Option> options;
  Operands operands = Operands::Anywhere;
  bool foreign = false;  // Another scheduler's, so --help names the options without help too.
};

struct Setting {
  const Option* option = nullptr;
  std::string value;
};

struct Arguments {
  std::vector<Setting> settings;  // They point into the Command.
  std::vector<std::string> operands;
  bool separated = false;  // `--` came before the first operand.
  bool help = false;       // --help, or -h where no option has that letter. The rest is unread.
};

// Applies nothing. An unknown option is an error of kind NotFound.
Result<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words);
Result<void> apply_settings(const std::vector<Setting>& settings);
// Both of the above.
Result<Arguments> apply_arguments(const Command& command, const std::vector<std::string>& words);

// Null if there is none.
const Option* find_option(const Command& command, std::string_view name);
std::string help_text(const Command& command);

}  // namespace rota::client
