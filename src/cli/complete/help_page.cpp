#include "cli/complete/help_page.h"

#include <algorithm>

#include "model/text.h"

namespace rota::cli::completion {
namespace {

constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kActionLetters = "abcdefghijklmnopqrstuvwxyz-";

bool is_action_name(std::string_view word) {
  return !word.empty() && word.front() != '-' &&
         word.find_first_not_of(kActionLetters) == std::string_view::npos;
}

// A word of a usage line, such as `[DEVICE...|all]]` or `show|kill`. Gives whether it is an action.
bool read_usage_word(std::string_view word, bool in_action, HelpPage& page) {
  take_while(word, "[");
  word = word.substr(0, word.find_last_not_of(']') + 1);
  if (word == "OPTIONS" || word.starts_with('-') || word == "|") return in_action;
  if (std::string_view rest = word; !take_while(rest, kCapitals).empty()) {
    std::vector<Slot>& slots = in_action ? page.actions.back().slots : page.slots;
    slots.push_back({std::string{word.substr(0, word.find_first_of(".[|"))},
                     word.find("...") != std::string_view::npos});
    return in_action;
  }
  for (const std::string_view name : split(word, '|')) {
    if (is_action_name(name)) page.actions.push_back({.name = std::string{name}});
  }
  return !page.actions.empty();
}

void read_usage_line(std::string_view line, std::size_t depth, HelpPage& page) {
  const std::vector<std::string_view> words = split(line, ' ');
  bool in_action = false;
  for (std::size_t at = depth + 1; at < words.size(); ++at) {
    if (words[at] == "--" || words[at] == "[--") return;
    in_action = read_usage_word(words[at], in_action, page);
  }
}

// "-t, --time=TIME", "--nice[=NUMBER]" or "-u USERS".
OptionLine read_option_line(std::string_view form, std::string_view help) {
  OptionLine option{.help = std::string{help}};
  if (!form.starts_with("--")) {
    option.letter = form.substr(0, 2);
    form.remove_prefix(option.letter.size());
    take_while(form, ", ");
  }
  if (form.starts_with("--")) {
    option.name = form.substr(0, form.find_first_of("=[ "));
    form.remove_prefix(option.name.size());
    take_while(form, "= ");
  }
  if (!form.starts_with("[=")) option.value = form;
  return option;
}

void read_table_line(std::string_view line, HelpPage& page) {
  constexpr std::size_t kDeepestOption = 6;
  const std::size_t indent = take_while(line, " ").size();
  const std::size_t gap = std::min(line.find("  "), line.size());
  const std::string_view first = line.substr(0, gap);
  const std::string_view help = trim(line.substr(gap));
  if (indent > kDeepestOption) {
    // A long option has its help on the next line.
    if (!page.options.empty() && page.options.back().help.empty()) page.options.back().help = line;
  } else if (line.starts_with('-')) {
    page.options.push_back(read_option_line(first, help));
  } else if (is_action_name(first) && !help.empty()) {
    std::erase_if(page.actions, [first](const Action& each) { return each.name == first; });
    page.actions.push_back({std::string{first}, std::string{help}, true});
  }
}

}  // namespace

const Action* HelpPage::find_action(std::string_view name) const {
  const auto found = std::ranges::find(actions, name, &Action::name);
  return found == actions.end() ? nullptr : &*found;
}

const OptionLine* HelpPage::find_option(std::string_view word) const {
  const OptionLine* abbreviated = nullptr;
  int matches = 0;
  for (const OptionLine& option : options) {
    if (option.letter == word || option.name == word) return &option;
    if (!option.name.starts_with(word)) continue;
    abbreviated = &option;
    ++matches;
  }
  return matches == 1 ? abbreviated : nullptr;
}

HelpPage read_help_page(std::string_view text, std::size_t depth) {
  HelpPage page;
  bool in_usage = false;
  for (const std::string_view line : split(text, '\n')) {
    if (lower_case(line).starts_with("usage: ")) {
      read_usage_line(line, depth, page);
      in_usage = true;
    } else if (line.empty()) {
      in_usage = false;
    } else if (!in_usage && line.starts_with("  ")) {
      read_table_line(line, page);
    }
    if (in_usage && line.find("-- COMMAND") != std::string_view::npos) page.takes_command = true;
  }
  return page;
}

}  // namespace rota::cli::completion
