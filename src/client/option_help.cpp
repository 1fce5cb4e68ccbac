// help_text(): what --help prints, from the table of a command's options.
#include "client/option_parser.h"
#include "client/option_table.h"

namespace rota::client {
namespace {

std::string help_line(const Command& command, const Option& option) {
  constexpr std::size_t kHelpColumn = 32;
  const bool has_letter = find_letter(command, option.letter) == &option;
  std::string line = has_letter ? compose("  -{}, ", option.letter) : std::string(6, ' ');
  line += compose("--{}{}{}", option.name, needs_value(option) ? "=" : "", option.value);
  if (option.name.empty()) line = compose("  -{} {}", option.letter, option.value);
  if (line.size() + 2 > kHelpColumn) {
    line += '\n' + std::string(kHelpColumn, ' ');
  } else {
    line.resize(kHelpColumn, ' ');
  }
  return compose("{}{}\n", line, option.help);
}

// The options of one kind that have no line of their own.
std::string help_paragraph(const Command& command, Support support, std::string_view heading) {
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::size_t line_start = 0;
  for (const Option& option : command.options) {
    if (option.support != support || is_listed(command, option)) continue;
    std::string words;
    if (find_letter(command, option.letter) == &option) words = compose(" -{}", option.letter);
    if (find_option(command, option.name) == &option) words += compose(" --{}", option.name);
    if (words.empty()) continue;
    if (text.empty() || text.size() - line_start + words.size() > kWidth) {
      line_start = text.size() + 1;
      text += "\n ";
    }
    text += words;
  }
  return text.empty() ? text : compose("\n{}:{}\n", heading, text);
}

}  // namespace

std::string help_text(const Command& command) {
  std::string text =
      compose("Usage: {} {}\n\n{}\n\nOptions:\n", command.name, command.usage, command.summary);
  for (const Option& option : command.options) {
    if (is_listed(command, option)) text += help_line(command, option);
  }
  text += help_line(command, {.name = "help", .help = "print this text"});
  if (!command.foreign) return text;
  return text + help_paragraph(command, Support::Works, "Also supported") +
         help_paragraph(command, Support::NoEffect, "Accepted, with no effect") +
         help_paragraph(command, Support::Refused, "Refused");
}

}  // namespace rota::client
