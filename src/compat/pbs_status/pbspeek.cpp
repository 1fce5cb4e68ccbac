#include <algorithm>

#include "cli/job_output.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs/pbs_words.h"
#include "compat/pbs_status/commands.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

enum class PeekedPart : std::uint8_t { Whole, Head, Tail };

struct PeekLine {
  std::optional<PeekedPart> part;
  std::optional<std::uint32_t> lines;
  bool follow = false;
  bool errors = false;

  cli::Excerpt excerpt() const {
    const std::uint32_t count = lines.value_or(10);
    if (part == PeekedPart::Head) return {.first_lines = count};
    if (part ? part == PeekedPart::Tail : follow || lines) return {.last_lines = count};
    return {};
  }
};

// -20 and -20f stand for -n 20 and -f, and +0f for -c -f. No remote shell is needed.
std::vector<std::string> with_plain_options(const std::vector<std::string>& arguments) {
  std::vector<std::string> words;
  for (const std::string& word : arguments) {
    if (word == "-ssh" || word == "-rsh") continue;
    if (word == "+0f") {
      words.emplace_back("-cf");
    } else if (word.size() > 1 && word[0] == '-' && is_digit(word[1])) {
      std::string_view rest = std::string_view{word}.substr(1);
      words.push_back(compose("-n{}", take_while(rest, "0123456789")));
      if (!rest.empty()) words.push_back(compose("-{}", rest));
    } else {
      words.push_back(word == "-help" || word == "-?" ? "--help" : word);
    }
  }
  return words;
}

std::vector<client::Option> peek_options(PeekLine& line) {
  const auto choose = [](auto& target, auto value) -> client::OptionAction {
    return [&target, value](std::string_view) {
      target = value;
      return Result<void>{};
    };
  };
  const auto parse_lines = [](std::string_view text) { return client::parse_count(text, 0); };
  return {{"", 'c', "", "all of it, which is the default", choose(line.part, PeekedPart::Whole)},
          {"", 'h', "", "the first lines", choose(line.part, PeekedPart::Head)},
          {"", 't', "", "the last lines", choose(line.part, PeekedPart::Tail)},
          {"", 'f', "", "the last lines, and what follows until the job ends",
           client::set_flag(line.follow)},
          {"", 'n', "NUMBER", "so many lines, in place of 10; also as -NUMBER",
           client::set_parsed(line.lines, parse_lines)},
          {"", 'o', "", "the job's stdout, which is the default", choose(line.errors, false)},
          {"", 'e', "", "its stderr", choose(line.errors, true)}};
}

Result<void> check_has_output(const JobView& view) {
  const Job& job = view.job;
  if (view.redacted) return Failure{cli::belongs_to_another(view, "find its output")};
  if (job.array) return fail("job {0} is an array; name one task, as {0}[INDEX]", number(job.id));
  if (!job.spec->interactive) return {};
  return fail("job {} is interactive, and writes to its terminal", job_label(job));
}

}  // namespace

int pbspeek(const std::vector<std::string>& arguments) {
  PeekLine line;
  client::Command command{.name = "pbspeek",
                          .usage = "[OPTIONS] JOB",
                          .summary = "Prints what one of Rota's jobs has written so far.",
                          .options = peek_options(line)};
  const auto words = read_pbs_line(command, with_plain_options(arguments));
  if (!words) return words.error();
  if (words->operands.size() != 1) return report_pbs("pbspeek", "name one job", kPbsBadUsage);
  if (line.follow && line.part == PeekedPart::Head)
    return report_pbs("pbspeek", "-h prints the beginning and -f the end; keep one", kPbsBadUsage);
  auto server = open_pbs_server("pbspeek", words->operands);
  if (!server) return server.error();
  const std::string& id = words->operands.front();
  const Result<JobRef> ref = parse_pbs_id(id, server->cluster.name);
  Result<JobView> view = ref ? server->connection.find(*ref, true) : pass_on(ref);
  if (!view) return report_pbs_job_failure("pbspeek", id, view.error(), server->cluster);
  if (const Result<void> has_output = check_has_output(*view); !has_output)
    return report_pbs("pbspeek", has_output.error().message);

  // Of a job that has yet to start, nothing is old enough to skip.
  const bool is_all_new = line.follow && view->job.state == JobState::Pending;
  cli::JobOutput output{server->connection, line.errors ? cli::Stream::Error : cli::Stream::Output,
                        cli::print, is_all_new ? cli::Excerpt{} : line.excerpt()};
  const Result<JobView> last = output.read(*ref, std::move(*view), line.follow);
  if (!last) return report_pbs("pbspeek", last.error().message);
  return last->job.start || last->job.attempt != Attempt{} ? 0 : 1;
}

}  // namespace rota::compat::pbs_status
