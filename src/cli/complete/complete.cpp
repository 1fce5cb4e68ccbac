#include "cli/complete/complete.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <span>

#include "cli/complete/help_page.h"
#include "cli/complete/values.h"
#include "cli/output.h"
#include "client/clusters.h"
#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"

namespace rota::cli::completion {
namespace {

// Someone has pressed a key and waits, so a cluster or a name service that is slower gets no say.
constexpr unsigned kLookUpSeconds = 1;
constexpr Duration kHelpPatience = std::chrono::seconds{5};

// `path` holds only words that an earlier page has listed, so nothing that was typed is ever run.
HelpPage help_page_of(const std::vector<std::string>& path) {
  const Result<std::string> program = os::program_beside_this(path.front());
  const Result<os::Descriptor> text = os::memory_file("help");
  if (!program || !text) return {};
  std::vector<std::string> words = path;
  words.emplace_back("--help");
  const Result<pid_t> child =
      os::spawn({.program = *program, .arguments = words, .descriptors = {-1, text->get(), -1}});
  if (!child) return {};
  if (!os::wait_for(*child, kHelpPatience)) ::kill(*child, SIGKILL);
  ::lseek(text->get(), 0, SEEK_SET);
  return read_help_page(os::read_all(text->get()).value_or(""), path.size());
}

// An option in a word, and the part of that word which is before its value.
struct OptionUse {
  const OptionLine* option = nullptr;
  std::size_t value_at = std::string::npos;  // If the value is in the same word.
};

OptionUse option_in(const HelpPage& page, const std::string& word) {
  if (word.starts_with("--")) {
    const std::size_t equals = word.find('=');
    return {page.find_option(word.substr(0, equals)),
            equals == std::string::npos ? equals : equals + 1};
  }
  for (std::size_t at = 1; at < word.size(); ++at) {
    const OptionLine* option = page.find_option(std::string{'-', word[at]});
    if (option == nullptr || option->value.empty()) continue;
    return {option, at + 1 < word.size() ? at + 1 : std::string::npos};
  }
  return {};
}

class TypedLine {
 public:
  explicit TypedLine(const std::string& program) : path_{program}, page_(help_page_of(path_)) {}

  void add(const std::string& word) {
    if (awaited_ != nullptr) return note_value(*std::exchange(awaited_, nullptr), word);
    if (options_ended_ || !word.starts_with('-') || word == "-") return add_operand(word);
    if (word == "--") {
      options_ended_ = true;
      if (!page_.takes_command) return;
      slots_ = {{"COMMAND"}, {"ARGUMENT", true}};
      operands_ = 0;
      return;
    }
    const OptionUse use = option_in(page_, word);
    if (use.option == nullptr || use.option->value.empty()) return;
    if (use.value_at != std::string::npos)
      return note_value(*use.option, word.substr(use.value_at));
    awaited_ = use.option;
  }

  void answer(const std::string& current) const {
    if (awaited_ != nullptr) return offer({}, {wanted_by(*awaited_)}, current, 0);
    if (options_ended_ || !current.starts_with('-')) return offer_operands(current);
    const OptionUse use = option_in(page_, current);
    if (use.option != nullptr && use.value_at != std::string::npos) {
      return offer({}, {wanted_by(*use.option)}, current, use.value_at);
    }
    std::vector<Candidate> options;
    for (const OptionLine& option : page_.options) {
      const bool has_name = !option.name.empty() && option.letter != current;
      const char* equals = option.value.empty() ? "" : "=";
      options.push_back({has_name ? option.name + equals : option.letter, option.help});
    }
    offer(options, {}, current, 0);
  }

 private:
  static void note_value(const OptionLine& option, const std::string& value) {
    if (option.name == "--cluster") client::cluster_wish().names = value;
  }

  void add_operand(const std::string& word) {
    if (word == "help" && path_.size() == 1) return;
    const Action* action = awaits_action() ? page_.find_action(word) : nullptr;
    if (action == nullptr) {
      // The rest of the line is that program's own.
      const bool is_program = operands_ < slots_.size() && (slots_[operands_].value == "SCRIPT" ||
                                                            slots_[operands_].value == "COMMAND");
      options_ended_ = options_ended_ || is_program;
      ++operands_;
    } else if (action->has_page || path_.size() == 1) {
      path_.push_back(word);
      page_ = help_page_of(path_);
      slots_ = page_.slots;
    } else {
      slots_ = action->slots;
      has_action_ = true;
    }
  }

  bool awaits_action() const { return !page_.actions.empty() && !has_action_ && operands_ == 0; }

  std::string subcommand() const { return path_.size() > 1 ? path_[1] : ""; }

  Wanted wanted_by(const OptionLine& option) const {
    return {subcommand(), option.name, option.value};
  }

  void offer_operands(const std::string& current) const {
    std::vector<Candidate> actions;
    std::vector<Wanted> wanted;
    if (awaits_action()) {
      for (const Action& action : page_.actions) actions.push_back({action.name, action.help});
    }
    for (std::size_t at = 0; actions.empty() && at < slots_.size() && at <= operands_; ++at) {
      const bool follows_list = at > 0 && slots_[at - 1].repeats;
      if (at == operands_ || slots_[at].repeats || follows_list) {
        wanted.push_back({subcommand(), "", slots_[at].value});
      }
    }
    offer(actions, wanted, current, 0);
  }

  static void print_matches(const std::vector<Candidate>& candidates, const std::string& current,
                            std::size_t from) {
    for (const Candidate& candidate : candidates) {
      const std::string word = current.substr(0, from) + candidate.word;
      if (candidate.word.empty() || !word.starts_with(current) || printable(word) != word) continue;
      print_line(compose("{}\t{}", word, printable(candidate.help)));
    }
    flush_output();
  }

  static void offer(const std::vector<Candidate>& words, const std::vector<Wanted>& wanted,
                    const std::string& current, std::size_t value_at) {
    constexpr std::array kPartNames = {"nothing", "folders", "files", "commands"};
    ShellPart part = ShellPart::Nothing;
    for (const Wanted& each : wanted) part = std::max(part, shell_part(each));
    print_line(kPartNames.at(static_cast<std::size_t>(part)));
    print_matches(words, current, 0);

    (void)std::signal(SIGALRM, [](int /*signal*/) { ::_exit(0); });
    ::alarm(kLookUpSeconds);
    const std::size_t item_at = std::max(value_at, current.rfind(',') + 1);
    for (const Wanted& each : wanted) print_matches(candidates_for(each), current, item_at);
  }

  std::vector<std::string> path_;  // "rota", "node", "add".
  HelpPage page_;
  std::vector<Slot> slots_;
  std::size_t operands_ = 0;
  const OptionLine* awaited_ = nullptr;  // The next word is its value.
  bool has_action_ = false;
  bool options_ended_ = false;
};

}  // namespace
}  // namespace rota::cli::completion

namespace rota::cli {

int complete(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || (arguments.front() != "rota" && arguments.front() != "rotad")) {
    return report({"`rota complete` is for the shells' completion; write rota complete rota "
                   "[WORD...] CURRENT"},
                  kBadUsage);
  }
  completion::TypedLine line{arguments.front()};
  for (const std::string& word : std::span{arguments}.subspan(1, arguments.size() - 2)) {
    line.add(word);
  }
  line.answer(arguments.back());
  return 0;
}

}  // namespace rota::cli
