#include <algorithm>
#include <cstdlib>

#include "cli/output.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs_status/commands.h"
#include "compat/pbs_status/job_listing.h"
#include "compat/pbs_status/job_record.h"
#include "compat/pbs_status/job_table.h"
#include "compat/pbs_status/job_words.h"
#include "compat/pbs_status/queue_status.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// What most of the letters mean depends on the dialect, which only the cluster knows.
struct QstatLine {
  std::string letters;
  Owners owners;
  RecordStyle style;

  bool has(char letter) const { return letters.find(letter) != std::string::npos; }
  bool has_any(std::string_view some) const {
    return letters.find_first_of(some) != std::string::npos;
  }
};

std::vector<client::Option> qstat_options(QstatLine& line) {
  const auto flag = [&line](char letter, std::string_view help) {
    const auto note = [&line, letter](std::string_view) {
      line.letters += letter;
      return Result<void>{};
    };
    return client::Option{"", letter, "", help, note};
  };
  const auto users = [&line](std::string_view list) {
    line.letters += 'u';
    return line.owners.add(list);
  };
  return {flag('a', "a table with what each job asks for"),
          flag('i', "the same, of the jobs that do not run"),
          flag('r', "the same, of those that do"),
          flag('H', "the same, of those that have ended"),
          flag('T', "the same, with the expected start"),
          {"", 'u', "USERS", "the same, of these users' jobs", users},
          flag('n', "with each job's nodes"),
          flag('s', "with why each job waits, and until when"),
          flag('1', "break no lines"),
          flag('G', "sizes in gigabytes"),
          flag('M', "sizes in megawords"),
          flag('w', "wide columns in PBS Pro; with -f, break no lines"),
          flag('p', "how much of each job is done, in place of its CPU time"),
          flag('t', "list the tasks of arrays"),
          flag('J', "only arrays; with -t, only their tasks"),
          flag('c', "leave out the jobs that have ended"),
          flag('f', "print every attribute"),
          flag('x', "Torque: as XML. PBS Pro: also the jobs that have ended"),
          format_option(line.style),
          delimiter_option(line.style),
          flag('q', "the queues and their limits"),
          flag('Q', "the queues and their jobs"),
          flag('B', "the server"),
          client::ignored_option("", 'C'),
          client::ignored_option("", 'e'),
          client::ignored_option("", 'E'),
          client::ignored_option("", 'l'),
          client::refused_option("", 'g', "", "`rota show` lists a job's GPUs"),
          client::refused_option("", 'R', "", "it has no disk reservations, so use -a"),
          client::refused_option("", 'W', "LETTERS", "give the letters as options, as in -an")};
}

Result<void> check_conflicts(const QstatLine& line) {
  for (const std::string_view rivals : {"airHqQB", "GM", "qf"}) {
    std::vector<std::string> given;
    for (const char letter : rivals) {
      if (line.has(letter)) given.push_back(compose("-{}", letter));
    }
    if (given.size() > 1) return fail("conflicting options: keep one of {}", join(given, ", "));
  }
  if (line.has_any("qQB") && line.has_any("uJ"))
    return fail("conflicting options: -u and -J select jobs, so leave out -q, -Q and -B");
  if (line.style.format != RecordFormat::Text && !line.has('f'))
    return fail("conflicting options: -F is a format for -f, so add that");
  return {};
}

std::optional<RecordStyle> full_style(const QstatLine& line, bool pro) {
  RecordStyle style = line.style;
  style.unwrapped = line.has_any("1w");
  if (line.has('x') && !pro && style.format == RecordFormat::Text) style.format = RecordFormat::Xml;
  if (line.has('f') || style.format == RecordFormat::Xml) return style;
  return std::nullopt;
}

SizeUnit size_unit(const QstatLine& line) {
  if (line.has('G')) return SizeUnit::Gigabytes;
  return line.has('M') ? SizeUnit::Megawords : SizeUnit::Fitting;
}

// Unlike PBS, Rota lets a queue's name begin with a digit, as 24h does.
bool is_job_operand(std::string_view word, const ClusterView& cluster) {
  if (trim(word).empty() || !is_digit(trim(word)[0])) return false;
  const std::string_view queue = word.substr(0, word.find('@'));
  return parse_pbs_id(word, cluster.name) ||
         std::ranges::count(cluster.queues, queue, &QueueOutline::name) == 0;
}

class JobStatus {
 public:
  JobStatus(PbsServer& server, const QstatLine& line)
      : server_(server),
        line_(line),
        table_(server.cluster, {.alternate = line.has_any("airHTunsGM"),
                                .nodes = line.has('n'),
                                .comments = line.has('s'),
                                .one_line = line.has('1'),
                                .wide = line.has('w'),
                                .percent = line.has('p'),
                                .estimates = line.has('T'),
                                .unit = size_unit(line)}),
        scope_{.tasks = line.has('t'),
               .history = line.has('H') || (line.has('x') && server.is_pro()),
               .explain = line.has('s') || full_style(line, server.is_pro()).has_value()},
        named_(server, scope_),
        hides_ended_(line.has('c') || std::getenv("PBS_QSTAT_NO_COMPLETE") != nullptr) {
    if (const auto style = full_style(line, server.is_pro()))
      records_.emplace(server.cluster, kJobs, *style);
  }

  int print(const std::vector<std::string>& operands) {
    std::vector<JobRef> refs;
    for (const std::string& word : operands) {
      if (Result<JobRef> ref = parse_pbs_id(word, server_.cluster.name))
        refs.push_back(std::move(*ref));
    }
    Result<void> listed = operands.empty() ? print_destination("@") : named_.fetch(refs);
    if (listed && refs.size() == 1) named_.measure(refs.front());
    for (const std::string& word : operands) {
      if (!listed) break;
      listed = is_job_operand(word, server_.cluster) ? print_named(word) : print_destination(word);
    }
    if (!listed) return report_pbs_failure("qstat", listed.error(), server_.cluster.pbs);
    table_.finish();
    // PBS Pro's JSON is there even when no job is, and its clients parse it before all else.
    if (records_ &&
        (status_ == 0 || records_->has_printed() || line_.style.format == RecordFormat::Json))
      records_->finish();
    return status_;
  }

 private:
  void print_job(const JobView& view) {
    if (hides_ended_ && has_ended(view.job.state)) return;
    records_ ? records_->print(job_record(view, server_.cluster, now_)) : table_.add(view);
  }

  bool is_selected(const JobView& view) const {
    const Job& job = view.job;
    if (!line_.owners.allow(job)) return false;
    if (line_.has('J') && !(scope_.tasks ? job.task.has_value() : job.array.has_value()))
      return false;
    if (line_.has('H')) return has_ended(job.state);
    const char letter = state_letter(view, server_.cluster);
    if (line_.has('r')) return letter == 'R';
    return !line_.has('i') || std::string_view{"EHQW"}.find(letter) != std::string_view::npos;
  }

  // These two fail only if the listing cannot go on.
  Result<void> print_destination(std::string_view word) {
    const auto queue = read_destination("qstat", word, server_.cluster);
    if (!queue) return note_failure(queue.error());
    JobFilter filter{.users = line_.owners.names()};
    if (!queue->empty()) filter.queues = {*queue};
    return list_jobs(server_, filter, scope_, [this](const JobView& view) {
      if (is_selected(view)) print_job(view);
    });
  }

  Result<void> print_named(std::string_view word) {
    const Result<JobRef> ref = parse_pbs_id(word, server_.cluster.name);
    Result<void> listed =
        ref ? named_.list(*ref, [this](const JobView& view) { print_job(view); }) : pass_on(ref);
    if (listed || (ref && listed.error().kind == ErrorKind::Unavailable)) return listed;
    if (listed.error().kind != ErrorKind::WrongState)
      return note_failure(report_pbs_job_failure("qstat", word, listed.error(), server_.cluster));
    const std::string id = pbs_id(*ref, server_.cluster.name);
    return note_failure(report_pbs("qstat", id + ' ' + listed.error().message, kFinishedJob));
  }

  Result<void> note_failure(int status) {
    if (status_ == 0) status_ = status;
    return {};
  }

  PbsServer& server_;
  const QstatLine& line_;
  JobTable table_;
  std::optional<RecordPrinter> records_;
  ListingScope scope_;
  NamedJobs named_;
  bool hides_ended_;
  Time now_ = wall_clock();
  int status_ = 0;
};

}  // namespace

int qstat(const std::vector<std::string>& arguments) {
  QstatLine line;
  client::Command command{
      .name = "qstat",
      .usage = "[OPTIONS] [JOB... | QUEUE...]",
      .summary = "Lists Rota's jobs and queues in the layout of Torque or PBS Pro.",
      .options = qstat_options(line)};
  const auto words = read_pbs_line(command, arguments);
  if (!words) return words.error();
  if (const Result<void> sound = check_conflicts(line); !sound)
    return report_pbs("qstat", sound.error().message, kPbsBadUsage);
  auto server = open_pbs_server("qstat", words->operands);
  if (!server) return server.error();
  const std::optional<RecordStyle> full = full_style(line, server->is_pro());
  if (line.has('q')) return print_queue_limits(*server, words->operands, size_unit(line));
  if (line.has('Q')) return print_queues(*server, words->operands, full);
  if (line.has('B')) return print_server(*server, words->operands, full);
  return JobStatus{*server, line}.print(words->operands);
}

}  // namespace rota::compat::pbs_status
