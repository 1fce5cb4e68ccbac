#include "client/directives.h"

#include <algorithm>

#include "client/directive_words.h"
#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kLinesListed = 8;
constexpr std::string_view kSlurmPrefix = "#SBATCH";
constexpr std::string_view kRotaPrefix = "#ROTA";

// The prefix of a directive line; empty for any other.
std::string_view directive_prefix(std::string_view line, std::string_view pbs_prefix) {
  for (const std::string_view prefix : {pbs_prefix, kSlurmPrefix, kRotaPrefix}) {
    if (prefix.empty() || !line.starts_with(prefix)) continue;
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
  if (word == "PBS" || word == "PSB" || word == "BPS") return compose("#PBS {}", options);
  // The B tells SBATH from words such as WATCH.
  if (word.find('B') > 3 || !nearest_word(word, {"SBATCH"})) return std::nullopt;
  return compose("#SBATCH {}", options);
}

Failure stray_word(const std::vector<std::string>& words, const std::string& word,
                   const Command& command) {
  if (lower_case(word) == "hetjob" || lower_case(word) == "packjob") {
    return fail("Rota does not support heterogeneous jobs ({}); ask for all parts as one", word);
  }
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

// The prefix is parsed as an operand, so that a corrected line has it too.
Result<Arguments> apply_words(const std::vector<std::string>& words, const Command& command) {
  Result<Arguments> arguments = parse_arguments(command, words);
  if (!arguments) return arguments;
  if (arguments->operands.size() > 1) return stray_word(words, arguments->operands[1], command);
  if (auto applied = apply_settings(arguments->settings); !applied) return pass_on(applied);
  if (arguments->help) return fail("--help belongs on the command line; remove it");
  return arguments;
}

class Reader {
 public:
  Reader(std::string_view name, const Command& command, JobRequest& request, PbsDirectives& pbs)
      : name_(name), command_(command), request_(request), pbs_(pbs) {
    command_.operands = Operands::Anywhere;
  }

  Result<void> read_line(std::string_view line) {
    ++number_;
    const std::string_view prefix = directive_prefix(line, pbs_.prefix);
    if (first_command_ != 0) {
      if (!prefix.empty()) note_late(line);
      return {};
    }
    if (prefix.empty()) {
      read_other(trim(line));
      return {};
    }
    // Whether these count depends on the other lines.
    if (prefix == pbs_.prefix) {
      pbs_lines_.push_back({number_, line});
      return {};
    }
    if (prefix == kSlurmPrefix && first_slurm_ == 0) first_slurm_ = number_;
    if (prefix == kSlurmPrefix && pbs_.rule == PbsRule::Alone) return {};
    return at_line(number_, [&] { return apply_line(prefix, line); });
  }

  Result<void> finish() {
    if (auto read = read_pbs_lines(); !read) return read;
    if (late_.empty()) return {};
    if (late_count_ > late_.size())
      late_.push_back(compose("and {} more", late_count_ - late_.size()));
    warn(first_command_,
         compose("directives below this first command are ignored; move them above it: {}",
                 join(late_, ", ")));
    return {};
  }

 private:
  struct Line {
    std::size_t number = 0;
    std::string_view text;
  };

  // Puts the place before the failure or the warnings of `read`.
  template <typename Read>
  Result<void> at_line(std::size_t line, Read read) {
    std::vector<std::string>& warnings = request_.spec.warnings;
    const std::size_t known = warnings.size();
    if (const Result<void> done = read(); !done)
      return fail("{}", located(line, done.error().message));
    for (std::size_t at = known; at < warnings.size(); ++at)
      warnings[at] = located(line, warnings[at]);
    return {};
  }

  Result<void> apply_line(std::string_view prefix, std::string_view line) {
    std::vector<std::string>& warnings = request_.spec.warnings;
    const Result<std::vector<std::string>> words =
        split_directive(prefix, line.substr(prefix.size()), warnings);
    if (!words) return pass_on(words);
    for (const std::string& word : *words) {
      if (looks_expandable(word)) warnings.push_back(unexpanded_warning(word));
    }
    const Result<Arguments> arguments = apply_words(*words, command_);
    if (!arguments) return pass_on(arguments);
    if (request_.wrap) return fail("--wrap belongs on the command line; remove it");
    if (ignores_pbs(*arguments) && pbs_.rule != PbsRule::Alone) pbs_.rule = PbsRule::Never;
    return {};
  }

  Result<void> gather_pbs_line(const Line& line, const Command& table) {
    const Result<std::vector<std::string>> words =
        split_directive(pbs_.prefix, line.text.substr(pbs_.prefix.size()), request_.spec.warnings);
    if (!words) return pass_on(words);
    if (auto spaced = check_pbs_spacing(*words); !spaced) return spaced;
    pbs_.request.set_place(located(line.number, ""));
    return apply_words(*words, table).map([](const Arguments&) {});
  }

  void tell_which_count() {
    if (first_slurm_ == 0) return;
    if (pbs_.rule == PbsRule::Alone) {
      warn(first_slurm_, pbs_lines_.empty()
                             ? "qsub does not read #SBATCH lines; use sbatch or `rota submit`"
                             : "the #PBS lines were used; qsub does not read #SBATCH lines");
    } else if (!pbs_lines_.empty()) {
      warn(pbs_lines_.front().number, pbs_.rule == PbsRule::AfterSlurm
                                          ? "the #SBATCH lines were used, and then the #PBS lines; "
                                            "--ignore-pbs leaves those out"
                                          : "the #SBATCH lines were used, and not the #PBS lines");
    }
  }

  Result<void> read_pbs_lines() {
    if (pbs_.rule == PbsRule::Never) return {};
    tell_which_count();
    if (pbs_lines_.empty() || (pbs_.rule == PbsRule::UnlessSlurm && first_slurm_ != 0)) return {};
    const Command table{.name = "qsub", .options = pbs_options(pbs_.request)};
    for (const Line& line : pbs_lines_) {
      if (auto read = at_line(line.number, [&] { return gather_pbs_line(line, table); }); !read)
        return read;
    }
    pbs_.request.set_place("");
    pbs_.request.begin_source();
    pbs_.found = true;
    return {};
  }

  void read_other(std::string_view text) {
    if (text.empty()) return;
    if (text[0] != '#') {
      first_command_ = number_;
    } else if (const std::optional<std::string> intended = intended_directive(text)) {
      if (intended->starts_with("#PBS") && pbs_.prefix != "#PBS") return;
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
  PbsDirectives& pbs_;
  std::size_t number_ = 0;
  std::size_t first_command_ = 0;  // Line numbers; 0 until there is one.
  std::size_t first_slurm_ = 0;
  std::vector<Line> pbs_lines_;
  std::vector<std::string> late_;
  std::size_t late_count_ = 0;
};

}  // namespace

Result<void> apply_directives(std::string_view script, std::string_view name,
                              const Command& command, JobRequest& request, PbsDirectives& pbs) {
  request.begin_source();
  request.in_script = true;
  Reader reader{name, command, request, pbs};
  while (!script.empty()) {
    const std::string_view line = script.substr(0, script.find('\n'));
    if (auto read = reader.read_line(line); !read) return read;
    script.remove_prefix(std::min(line.size() + 1, script.size()));
  }
  request.in_script = false;
  return reader.finish();
}

bool ignores_pbs(const Arguments& line) {
  return std::ranges::any_of(line.settings,
                             [](const Setting& each) { return each.option->name == "ignore-pbs"; });
}

bool has_directives(std::string_view script) {
  const std::vector<std::string_view> lines = split(script, '\n');
  return std::any_of(lines.begin(), lines.end(),
                     [](std::string_view line) { return !directive_prefix(line, "#PBS").empty(); });
}

}  // namespace rota::client
