#include "client/option_parser.h"

#include <algorithm>

#include "client/option_table.h"
#include "client/typing_slips.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

bool is_option(std::string_view word) { return word.size() > 1 && word[0] == '-'; }

// "--time", or "-l" for an option that has only a letter.
std::string spelling_of(const Option& option) {
  return option.name.empty() ? compose("-{}", option.letter) : compose("--{}", option.name);
}

std::optional<std::string> nearest_option(const Command& command, std::string_view typed) {
  std::string name = lower_case(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())));
  std::replace(name.begin(), name.end(), '_', '-');
  if (name.size() < 2) return std::nullopt;
  if (find_option(command, name) != nullptr) return name;
  std::vector<std::string> names = {"help"};
  for (const Option& option : command.options) {
    if (is_listed(command, option) && !option.name.empty()) names.emplace_back(option.name);
  }
  return nearest_word(name, names);
}

// Null if there is none. A prefix keeps the meaning that it had in an earlier release, and a listed
// option wins one that it shares only with unlisted ones.
Result<const Option*> find_by_prefix(const Command& command, std::string_view prefix) {
  if (const Option* exact = find_option(command, prefix)) return exact;
  std::vector<const Option*> matches;
  for (const Option& option : command.options) {
    if (!prefix.empty() && option.name.starts_with(prefix) &&
        find_option(command, option.name) == &option) {
      matches.push_back(&option);
    }
  }
  if (matches.empty()) return nullptr;
  const std::uint8_t oldest = std::ranges::min(matches, {}, &Option::release)->release;
  std::erase_if(matches, [oldest](const Option* option) { return option->release != oldest; });
  const auto unlisted = [](const Option* option) { return option->help.empty(); };
  if (!std::all_of(matches.begin(), matches.end(), unlisted)) std::erase_if(matches, unlisted);
  if (matches.size() == 1) return matches.front();
  std::vector<std::string> names;
  names.reserve(matches.size());
  for (const Option* match : matches) names.push_back(compose("--{}", match->name));
  return fail("option '--{}' is ambiguous; write one of {}", prefix, join(names, ", "));
}

class Parser {
 public:
  Parser(const Command& command, const std::vector<std::string>& words)
      : command_(command), words_(words) {}

  Result<Arguments> parse() {
    for (; next_ < words_.size() && !result_.help; ++next_) {
      const std::string& word = words_[next_];
      if (word == "--") {
        result_.separated = result_.operands.empty();
        ++next_;
        break;
      }
      if (auto slip = check_characters(words_, next_); !slip) return pass_on(slip);
      if (!is_option(word)) {
        if (command_.operands != Operands::Anywhere) break;
        result_.operands.push_back(word);
        continue;
      }
      const Result<void> read = word[1] == '-' ? read_long(word) : read_letters(word);
      if (!read) return pass_on(read);
    }
    if (result_.help) return result_;
    result_.operands.insert(result_.operands.end(),
                            words_.begin() + static_cast<std::ptrdiff_t>(next_), words_.end());
    if (command_.operands == Operands::None && !result_.operands.empty()) {
      return fail("'{}' is not an option; `{} --help` lists the options", result_.operands.front(),
                  command_.name);
    }
    return std::move(result_);
  }

 private:
  Result<void> read_long(std::string_view word) {
    const std::size_t equals = word.find('=');
    const std::string_view name = word.substr(0, equals).substr(2);
    if (name == "help" || name == "usage") {
      result_.help = true;
      return {};
    }
    const Result<const Option*> option = find_by_prefix(command_, name);
    if (!option) return pass_on(option);
    if (*option == nullptr) return unknown_option(word);
    if (equals == std::string_view::npos) return take_next_word(**option);
    if (!takes_value(**option)) return fail("--{0} takes no value; write --{0}", (*option)->name);
    return take(**option, word.substr(equals + 1), next_);
  }

  Result<void> read_letters(std::string_view word) {
    // -time=10 would otherwise be -t with the value "ime=10".
    const std::string_view name = word.substr(0, word.find('=')).substr(1);
    if (name.size() > 2 && find_option(command_, name) != nullptr) {
      return slip_at(words_, next_, 1, "a long option takes two dashes", compose("-{}", word));
    }
    for (std::size_t at = 1; at < word.size(); ++at) {
      const Option* option = find_letter(command_, word[at]);
      if (option == nullptr) {
        if (word[at] != 'h') return unknown_option(word);
        result_.help = true;
        return {};
      }
      const std::string_view rest = word.substr(at + 1);
      if (!takes_value(*option)) {
        result_.settings.push_back({option, ""});
      } else if (rest.starts_with('=')) {
        return slip_at(words_, next_, 1, "a one-letter option takes no '='",
                       compose("{} {}", word.substr(0, at + 1), rest.substr(1)));
      } else {
        return rest.empty() ? take_next_word(*option) : take(*option, rest, next_);
      }
    }
    return {};
  }

  Failure unknown_option(std::string_view word) const {
    const std::string_view typed = word.substr(0, word.find('='));
    const std::string problem = compose("unrecognized option '{}'", typed);
    const std::optional<std::string> nearest = nearest_option(command_, typed);
    if (!nearest) {
      return fail(ErrorKind::NotFound, "{}; `{} --help` lists the options", problem, command_.name);
    }
    const std::string corrected = compose("--{}{}", *nearest, word.substr(typed.size()));
    Failure slip = slip_at(words_, next_, 1, compose("{} (the nearest is --{})", problem, *nearest),
                           shell_quoted(corrected));
    slip.value().kind = ErrorKind::NotFound;
    return slip;
  }

  Result<void> take_next_word(const Option& option) {
    if (!needs_value(option)) {
      result_.settings.push_back({&option, ""});
      return {};
    }
    if (next_ + 1 == words_.size()) {
      return fail("{} needs a value; write {}{}{}", words_[next_], spelling_of(option),
                  option.name.empty() ? ' ' : '=', option.value);
    }
    const std::size_t first = next_++;
    return take(option, words_[next_], first);
  }

  // The option and its value are the words from `first` to the current one.
  Result<void> take(const Option& option, std::string_view value, std::size_t first) {
    if (auto slip = check_spacing(words_, first, next_, option, value); !slip) return slip;
    result_.settings.push_back({&option, std::string{value}});
    return {};
  }

  const Command& command_;
  const std::vector<std::string>& words_;
  std::size_t next_ = 0;
  Arguments result_;
};

}  // namespace

Option added_in(std::uint8_t release, Option option) {
  option.release = release;
  return option;
}

Option ignored_option(std::string_view name, char letter, std::string_view value) {
  return {name, letter, value, "", no_effect(), Support::NoEffect};
}

Option refused_option(std::string_view name, char letter, std::string_view value,
                      std::string_view cure) {
  const auto refuse = [cure](std::string_view) -> Result<void> {
    return fail("Rota does not support this option; {}", cure);
  };
  return {name, letter, value, "", refuse, Support::Refused};
}

OptionAction set_flag(bool& target) {
  return [&target](std::string_view) -> Result<void> {
    target = true;
    return {};
  };
}

OptionAction set_text(std::string& target) {
  return [&target](std::string_view value) -> Result<void> {
    target = value;
    return {};
  };
}

OptionAction set_text(std::optional<std::string>& target) {
  return [&target](std::string_view value) -> Result<void> {
    target = value;
    return {};
  };
}

OptionAction add_words(std::vector<std::string>& target) {
  return [&target](std::string_view value) -> Result<void> {
    // An empty list would select everything, as `-n "$UNSET"` must not.
    if (value.find_first_not_of(',') == std::string_view::npos) return fail("the value is empty");
    for (const std::string_view word : split(value, ',')) {
      if (!word.empty()) target.emplace_back(word);
    }
    return {};
  };
}

OptionAction no_effect() {
  return [](std::string_view) { return Result<void>{}; };
}

Result<std::uint32_t> parse_count(std::string_view text, std::uint32_t least) {
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) {
    return fail("'{}' is not a whole number; write one such as {}", text, least + 1);
  }
  const std::optional<std::uint64_t> count = parse_unsigned(text);
  if (!count || *count > kMaxCount) return fail("{} is past the limit of {}", text, kMaxCount);
  if (*count < least) return fail("{} is too few; ask for at least {}", text, least);
  return static_cast<std::uint32_t>(*count);
}

Result<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words) {
  return Parser{command, words}.parse();
}

Result<void> apply_settings(const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    if (const Result<void> applied = setting.option->apply(setting.value); !applied) {
      return fail("{}: {}", spelling_of(*setting.option), applied.error().message);
    }
  }
  return {};
}

Result<Arguments> apply_arguments(const Command& command, const std::vector<std::string>& words) {
  Result<Arguments> arguments = parse_arguments(command, words);
  if (!arguments || arguments->help) return arguments;
  if (auto applied = apply_settings(arguments->settings); !applied) return pass_on(applied);
  return arguments;
}

const Option* find_option(const Command& command, std::string_view name) {
  const auto found = std::find_if(command.options.begin(), command.options.end(),
                                  [name](const Option& each) { return each.name == name; });
  return found == command.options.end() || name.empty() ? nullptr : &*found;
}

}  // namespace rota::client
