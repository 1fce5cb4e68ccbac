#include "client/site_options.h"

#include <algorithm>
#include <array>

#include "client/option_values.h"
#include "model/annotations.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::client {
namespace {

// By Occasion.
constexpr std::array<std::string_view, 6> kOccasionWords{"start",   "end",     "fail",
                                                         "requeue", "promise", "quota"};

void wish_for(NoticeWishes& wishes, Occasion occasion) {
  if (std::ranges::count(wishes.occasions, occasion) == 0) wishes.occasions.push_back(occasion);
}

// Returns whether `word` names one or all.
bool wish_by_word(NoticeWishes& wishes, std::string_view word) {
  bool known = false;
  for (std::size_t i = 0; i < kOccasionWords.size(); ++i) {
    if (word != "all" && word != kOccasionWords.at(i)) continue;
    wish_for(wishes, static_cast<Occasion>(i));
    known = true;
  }
  return known;
}

Result<void> set_notices(NoticeWishes& wishes, std::string_view list) {
  wishes = {.address = wishes.address};
  for (const std::string_view typed : split(list, ',')) {
    const std::string word = lower_case(trim(typed));
    if (word == "none" || word.empty()) return {};
    if (word == "terminal") {
      wishes.terminal = true;
    } else if (word == "mail") {
      wishes.mail = true;
    } else if (word == "tasks") {
      wishes.each_task = true;
    } else if (!wish_by_word(wishes, word == "begin" ? "start" : word)) {
      std::vector<std::string> known{kOccasionWords.begin(), kOccasionWords.end()};
      known.insert(known.end(), {"all", "tasks", "terminal", "mail", "none"});
      return fail("{} is nothing to be told of, or by{}", in_quotes(typed),
                  suggestion(word, known));
    }
  }
  if (wishes.occasions.empty()) wish_by_word(wishes, "all");
  wishes.terminal = wishes.terminal || !wishes.mail;
  return {};
}

Result<void> set_mail_type(JobSpec& spec, std::string_view list) {
  NoticeWishes& wishes = spec.notices;
  wishes = {.address = wishes.address};
  for (const std::string_view typed : split(list, ',')) {
    const std::string word = lower_case(trim(typed));
    if (word == "array_tasks") {
      wishes.each_task = true;
    } else if (word == "time_limit" || word == "invalid_depend") {
      wish_for(wishes, Occasion::Failed);
    } else if (word.starts_with("time_limit_") || word == "stage_out") {
      spec.warnings.push_back(compose("--mail-type={} has no effect", printable(trim(typed))));
    } else if (word != "none" && !wish_by_word(wishes, word == "begin" ? "start" : word)) {
      return fail("{} is not a kind of mail; write BEGIN, END, FAIL, REQUEUE, ALL or NONE",
                  in_quotes(typed));
    }
  }
  wishes.mail = !wishes.occasions.empty();
  if (spec.dialect == Dialect::Slurm) set_annotation(spec, "mail-type", upper_case(list));
  return {};
}

Result<std::optional<Checkpoint>> parse_checkpoint(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const Result<WarningSignal> signal = parse_warning_signal(text);
  if (!signal) return pass_on(signal);
  Checkpoint checkpoint{.signal = signal->signal};
  if (signal->scope == SignalScope::Script) checkpoint.scope = SignalScope::Script;
  if (text.find('@') != std::string_view::npos) checkpoint.grace = signal->before_limit;
  return checkpoint;
}

Result<std::optional<Duration>> parse_quantum(std::string_view text) {
  if (text.empty()) return std::nullopt;
  return parse_time_limit(text).map([](Duration length) { return std::optional{length}; });
}

}  // namespace

Result<void> refuse_batch_option(std::string_view /*unused*/) {
  return fail("this option is only for batch jobs; remove it, or use `rota submit`");
}

void add_site_options(std::vector<Option>& table, JobSpec& spec, JobKind kind) {
  const auto batch_only = [kind](Option option) {
    if (kind == JobKind::Batch) return option;
    return Option{option.name, option.letter,       option.value,
                  "",          refuse_batch_option, Support::Refused};
  };
  table.insert(
      table.end(),
      {{"account", 'A', "PROJECT", "the project to charge; by default your first",
        set_text(spec.project)},
       {"project", 0, "PROJECT", "", set_text(spec.project)},
       {"reservation", 0, "NAME", "run in this reservation", set_text(spec.reservation)},
       {"app", 0, "NAME", "the application, for priorities and reports",
        set_text(spec.application)},
       batch_only({"checkpoint", 0, "[B:]SIG[@SECS]", "the signal on which it saves its state",
                   set_parsed(spec.checkpoint, parse_checkpoint)}),
       batch_only({"quantum", 0, "TIME", "run in slices of this length, up to -t in all",
                   set_parsed(spec.quantum, parse_quantum)}),
       {"notify", 0, "WORDS", "tell of start,end,fail,promise,... by terminal,mail",
        [&spec](std::string_view text) {
          set_annotation(spec, "mail-type", "");
          return set_notices(spec.notices, text);
        }},
       {"mail-type", 0, "TYPES", "mail on BEGIN,END,FAIL,REQUEUE or ALL",
        [&spec](std::string_view text) { return set_mail_type(spec, text); }},
       {"mail-user", 0, "ADDRESS", "where mail goes", set_text(spec.notices.address)}});
}

std::vector<std::string> notice_words(const NoticeWishes& wishes) {
  std::vector<std::string> words;
  for (const Occasion occasion : wishes.occasions) {
    if (number(occasion) < kOccasionWords.size())
      words.emplace_back(kOccasionWords.at(number(occasion)));
  }
  if (words.empty()) return words;
  for (const auto& [word, wanted] : {std::pair{"tasks", wishes.each_task},
                                     {"terminal", wishes.terminal},
                                     {"mail", wishes.mail}}) {
    if (wanted) words.emplace_back(word);
  }
  return words;
}

std::string format_checkpoint(const Checkpoint& checkpoint) {
  return compose("{}{}{}", checkpoint.scope == SignalScope::Script ? "B:" : "",
                 signal_name(checkpoint.signal),
                 checkpoint.grace ? '@' + format_duration(*checkpoint.grace) : "");
}

}  // namespace rota::client
