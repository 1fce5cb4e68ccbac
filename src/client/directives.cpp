#include "client/directives.h"

#include <algorithm>

#include "client/directive_words.h"
#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kLinesListed = 8;

// The prefix of a directive line; empty for any other.
std::string_view directive_prefix(std::string_view line) {
  for (const std::string_view prefix : {"#SBATCH", "#ROTA"}) {
    if (!line.starts_with(prefix)) continue;
    const char next = line.size() == prefix.size() ? ' ' : line[prefix.size()];
    if (next == ' ' || next == '\t' || next == '-' || (next & 0x80) != 0) return prefix;
  }
  return {};
}

// The directive that a comment was probably meant to be. A second # switches one off on purpose.
std::optional<std::string> intended_directive(std::string_view comment) {
  const std::string spaced = with_plain_spaces(comment.substr(1));
  const std::string_view text =
      trim(std::string_view{spaced}.substr(spaced.starts_with('!') ? 1 : 0));
  const std::size_t gap = text.find_first_of(" \t");
  if (text.starts_with('#') || gap == kNowhere || gap > 10) return std::nullopt;
  const std::string_view options = trim(text.substr(gap));
  if (options.size() < 2 || options[0] != '-' || options[1] == ' ') return std::nullopt;
  const std::string word = upper_case(text.substr(0, gap));
  if (word == "ROTA") return compose("#ROTA {}", options);
  // The B tells SBATH from words such as WATCH.
  if (word.find('B') > 3 || !nearest_word(word, {"SBATCH"})) return std::nullopt;
  return compose("#SBATCH {}", options);
}

Failure stray_word(const std::vector<std::string>& words, const std::string& word,
                   const Command& command) {
  const std::string_view name = std::string_view{word}.substr(0, word.find('='));
  if (find_option(command, name) == nullptr) {
    return fail(
        "'{}' is not an option; put a value that has spaces in quotes, and a comment after a #",
        word);
  }
  const auto at =
      static_cast<std::size_t>(std::find(words.begin(), words.end(), word) - words.begin());
  return slip_at(words, at, 1, "an option starts with two dashes", shell_quoted("--" + word));
}

Result<void> apply_line(std::string_view prefix, std::string_view line, const Command& command,
                        JobRequest& request) {
  const Result<std::vector<std::string>> words =
      split_directive(prefix, line.substr(prefix.size()), request.spec.warnings);
  if (!words) return pass_on(words);
  const Result<Arguments> arguments = parse_arguments(command, *words);
  if (!arguments) return pass_on(arguments);
  if (arguments->operands.size() > 1) return stray_word(*words, arguments->operands[1], command);
  if (auto applied = apply_settings(arguments->settings); !applied) return applied;
  if (arguments->help || request.wrap) {
    return fail("--{} belongs on the command line; remove it", arguments->help ? "help" : "wrap");
  }
  return {};
}

class Reader {
 public:
  Reader(std::string_view name, const Command& command, JobRequest& request)
      : name_(name), command_(command), request_(request) {
    // The prefix is parsed as an operand, so that a corrected line has it too.
    command_.operands = Operands::Anywhere;
  }

  Result<void> read_line(std::string_view line) {
    ++number_;
    const std::string_view prefix = directive_prefix(line);
    if (first_command_ != 0) {
      if (!prefix.empty()) note_late(line);
      return {};
    }
    if (prefix.empty()) {
      read_other(trim(line));
      return {};
    }
    used_prefix_ = prefix;
    std::vector<std::string>& warnings = request_.spec.warnings;
    const std::size_t known = warnings.size();
    const Result<void> applied = apply_line(prefix, line, command_, request_);
    if (!applied) return fail("{}:{}: {}", name_, number_, applied.error().message);
    for (std::size_t at = known; at < warnings.size(); ++at)
      warnings[at] = located(number_, warnings[at]);
    return {};
  }

  void finish() {
    if (first_pbs_ != 0) {
      warn(first_pbs_,
           used_prefix_.empty()
               ? "#PBS lines are not read; write them as #SBATCH lines"
               : compose("the {} lines were used; #PBS lines are not read", used_prefix_));
    }
    if (late_.empty()) return;
    if (late_count_ > late_.size())
      late_.push_back(compose("and {} more", late_count_ - late_.size()));
    warn(first_command_,
         compose("directives below this first command are ignored; move them above it: {}",
                 join(late_, ", ")));
  }

 private:
  void read_other(std::string_view text) {
    if (text.empty()) return;
    if (text[0] != '#') {
      first_command_ = number_;
    } else if (text.starts_with("#PBS")) {
      if (first_pbs_ == 0) first_pbs_ = number_;
    } else if (const std::optional<std::string> intended = intended_directive(text)) {
      warn(number_, compose("this line is ignored; to use it, start the line with: {}", *intended));
    }
  }

  void note_late(std::string_view line) {
    if (++late_count_ <= kLinesListed)
      late_.push_back(compose("line {} ({})", number_, trim(line)));
  }

  std::string located(std::size_t line, std::string_view text) const {
    return compose("{}:{}: {}", name_, line, text);
  }
  void warn(std::size_t line, std::string_view text) {
    request_.spec.warnings.push_back(located(line, text));
  }

  std::string_view name_;
  Command command_;
  JobRequest& request_;
  std::size_t number_ = 0;
  std::size_t first_command_ = 0;  // Line numbers; 0 until there is one.
  std::size_t first_pbs_ = 0;
  std::string_view used_prefix_;
  std::vector<std::string> late_;
  std::size_t late_count_ = 0;
};

}  // namespace

Result<void> apply_directives(std::string_view script, std::string_view name,
                              const Command& command, JobRequest& request) {
  request.begin_source();
  request.in_script = true;
  Reader reader{name, command, request};
  while (!script.empty()) {
    const std::string_view line = script.substr(0, script.find('\n'));
    if (auto read = reader.read_line(line); !read) return read;
    script.remove_prefix(std::min(line.size() + 1, script.size()));
  }
  reader.finish();
  request.in_script = false;
  return {};
}

bool has_directives(std::string_view script) {
  const std::vector<std::string_view> lines = split(script, '\n');
  return std::any_of(lines.begin(), lines.end(),
                     [](std::string_view line) { return !directive_prefix(line).empty(); });
}

}  // namespace rota::client
