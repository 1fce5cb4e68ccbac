#include "compat/pbs_status/job_table.h"

#include <algorithm>

#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/table.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs_status/job_words.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

constexpr std::string_view kBlankCell = " -- ";

struct ProWidths {
  int id, user, queue, name, session, nodes, tasks;
};
constexpr ProWidths kNarrow{15, 8, 8, 10, 6, 3, 3};
constexpr ProWidths kWide{30, 15, 15, 15, 8, 4, 5};

std::string starred(std::string_view text, int width) {
  return cut_to(one_word(text), static_cast<std::size_t>(width), "*");
}

// Torque keeps the end of a long name, from a slash on if there is one.
std::string torque_name(std::string_view name) {
  constexpr std::size_t kWidth = 16;
  std::string word = one_word(name);
  const std::size_t width = cli::text_width(word);
  if (width <= kWidth) return word;
  word.erase(0, cut_to(word, width - kWidth + 3).size());
  const std::size_t slash = word.find('/');
  return "..." + word.substr(slash == std::string::npos ? 0 : slash);
}

std::string count_or_blank(std::uint32_t count) {
  return count == 0 ? std::string{kBlankCell} : std::to_string(count);
}

std::string time_or_blank(std::optional<Duration> time, std::string (*format)(Duration)) {
  return time ? format(*time) : std::string{kBlankCell};
}

std::string percent_done(const JobView& view, Time now) {
  const Job& job = view.job;
  if (job.task && has_ended(job.state)) return "100";
  if (job.array && job.spec->array && job.start) {
    const std::uint64_t all = job.spec->array->indices.size();
    return compose("{} ", (all - view.waiting_tasks.size() - view.running_tasks) * 100 / all);
  }
  const std::optional<Duration> used = wall_time(job, now);
  const Duration limit = job.spec->limit.value_or(Duration::zero());
  return used && limit > Duration::zero() ? compose("{} ", *used * 100 / limit) : "-- ";
}

// As exact as five characters allow.
std::string estimate_cell(const JobView& view, Time now) {
  if (!view.expected) return "--";
  const Time start = std::max(*view.expected, now);
  if (date_text(start, "%F") == date_text(now, "%F")) return date_text(start, "%H:%M");
  if (start - now < std::chrono::weeks{1}) return date_text(start, "%a %H").erase(2, 1);
  if (date_text(start, "%Y") == date_text(now, "%Y")) return date_text(start, "%b");
  return start - now < std::chrono::years{5} ? date_text(start, "%Y") : ">5yrs";
}

// Indented lines that break between hosts: Torque's before the plus, and PBS Pro's after it.
std::string host_lines(std::string_view hosts, bool pro) {
  constexpr std::size_t kLimit = 77;
  std::string text = "   ";
  std::size_t column = 0;
  for (const std::string_view host : split(hosts, '+')) {
    std::string_view joint = column == 0 ? "" : "+";
    if (column > 0 && column + 1 + host.size() >= kLimit) {
      joint = pro ? "+\n   " : "\n   +";
      column = 0;
    }
    text += compose("{}{}", joint, host);
    column += host.size() + 1;
  }
  return text + '\n';
}

}  // namespace

void JobTable::add(const JobView& view) {
  if (!style_.alternate) return print_row(plain_row(view));
  std::string row =
      (pro_ ? pro_alternate_row(view) : torque_alternate_row(view)) + continuation(view);
  if (!style_.estimates) return print_row(row);
  unsorted_.emplace_back(cli::expected_start(view).value_or(kNever), std::move(row));
}

void JobTable::finish() {
  std::stable_sort(unsorted_.begin(), unsorted_.end(),
                   [](const auto& one, const auto& other) { return one.first < other.first; });
  for (const auto& row : unsorted_) print_row(row.second);
}

void JobTable::print_row(std::string_view row) {
  if (!std::exchange(has_heading_, true))
    cli::print(style_.alternate ? alternate_heading() : plain_heading());
  cli::print(row);
}

std::string JobTable::plain_heading() const {
  const std::string_view time = style_.percent ? " % done " : "Time Use";
  if (!pro_) {
    return compose(
        "Job ID                    Name             User            {} S Queue\n"
        "------------------------- ---------------- --------------- -------- - -----\n",
        time);
  }
  if (style_.wide) {
    return compose(
        "Job id                         Name            User             {} S Queue\n"
        "-----------------------------  --------------- ---------------  -------- - "
        "---------------\n",
        time);
  }
  return compose(
      "Job id            Name             User              {} S Queue\n"
      "----------------  ---------------- ----------------  -------- - -----\n",
      time);
}

// An id is never cut, so that whatever reads it can pass it on.
std::string JobTable::plain_row(const JobView& view) const {
  const Job& job = view.job;
  const std::string id = pbs_id(job, cluster_.name);
  const std::string state{state_letter(view, cluster_)};
  const std::optional<Duration> cpu = cpu_time(view);
  std::string time = cpu ? clock_text(*cpu) : "0";
  if (style_.percent) time = percent_done(view, now_);
  if (!pro_) {
    return row_of({{id, -25},
                   {torque_name(shown_name(job, cluster_)), -16},
                   {cut_to(one_word(job.owner.name), 15), -15},
                   {time, 8},
                   {state},
                   {cut_to(job.spec->queue, 15), -15}}) +
           '\n';
  }
  const int width = style_.wide ? 15 : 16;
  return row_of({{id, style_.wide ? -30 : -17},
                 {starred(job.spec->name, width), -width},
                 {starred(job.owner.name, width), -width - 1},
                 {time, 8},
                 {state},
                 {starred(job.spec->queue, width), -width}}) +
         '\n';
}

std::string JobTable::alternate_heading() const {
  const std::string_view last = style_.estimates ? "Start" : "Elap";
  if (!pro_) {
    return compose(
        "\n{}: \n{:82}Req'd       Req'd       {}\n"
        "Job ID                  Username    Queue    Jobname          SessID  NDS   TSK   Memory  "
        "    Time    S   Time\n"
        "----------------------- ----------- -------- ---------------- ------ ----- ------ "
        "--------- --------- - ---------\n",
        cluster_.name, "", last);
  }
  const ProWidths& widths = style_.wide ? kWide : kNarrow;
  const std::string names = row_of({{"Job ID", -widths.id},
                                    {"Username", -widths.user},
                                    {"Queue", -widths.queue},
                                    {"Jobname", -widths.name},
                                    {"SessID", -widths.session},
                                    {"NDS", -widths.nodes},
                                    {"TSK", -widths.tasks}});
  std::string dashes;
  for (const int width : {widths.id, widths.user, widths.queue, widths.name, widths.session,
                          widths.nodes, widths.tasks}) {
    dashes += std::string(static_cast<std::size_t>(width), '-') + ' ';
  }
  const std::string margin(dashes.size(), ' ');
  return compose("\n{}: \n{}{}Req'd  Req'd   {}\n{} Memory Time  S Time\n{}------ ----- - -----\n",
                 cluster_.name, style_.estimates ? margin + "               Est\n" : "", margin,
                 last, names, dashes);
}

std::string JobTable::torque_alternate_row(const JobView& view) const {
  const Job& job = view.job;
  const Mebibytes memory = requested_memory(view);
  const std::optional<Duration> run = has_ended(job.state) ? std::nullopt : wall_time(job, now_);
  return row_of(
      {{pbs_id(job, cluster_.name), -23},
       {cut_to(one_word(job.owner.name), 11), -11},
       {cut_to(job.spec->queue, 8), -8},
       {cut_to(one_word(shown_name(job, cluster_)), 16), -16},
       {kBlankCell, 6},
       {count_or_blank(view.node_count), 5},
       {count_or_blank(view.cpu_count), 6},
       {memory == 0 ? std::string{kBlankCell} : size_text(memory, style_.unit), 9},
       {time_or_blank(job.spec->limit, clock_text), 9},
       {std::string{state_letter(view, cluster_)}},
       {style_.estimates ? estimate_cell(view, now_) : time_or_blank(run, clock_text), 9}});
}

std::string JobTable::pro_alternate_row(const JobView& view) const {
  const Job& job = view.job;
  const ProWidths& widths = style_.wide ? kWide : kNarrow;
  const Mebibytes memory = requested_memory(view);
  const std::string size = style_.unit == SizeUnit::Fitting ? short_size_text(memory, 9999)
                                                            : size_text(memory, style_.unit);
  const std::string last = style_.estimates
                               ? estimate_cell(view, now_)
                               : time_or_blank(wall_time(job, now_), hours_and_minutes);
  return row_of({{pbs_id(job, cluster_.name), -widths.id},
                 {starred(job.owner.name, widths.user), -widths.user},
                 {starred(job.spec->queue, widths.queue), -widths.queue},
                 {starred(job.spec->name, widths.name), -widths.name},
                 {kBlankCell, widths.session},
                 {count_or_blank(view.node_count), widths.nodes},
                 {count_or_blank(view.cpu_count), widths.tasks},
                 {memory == 0 ? kBlankCell : size, 6},
                 {time_or_blank(job.spec->limit, hours_and_minutes), 5},
                 {std::string{state_letter(view, cluster_)}},
                 {last, 5}});
}

// What follows a job's cells, with the line end.
std::string JobTable::continuation(const JobView& view) const {
  const std::string hosts =
      view.node_names.empty() ? std::string{kBlankCell} : exec_host(view, cluster_);
  const std::string comment =
      style_.comments ? compose("   {}\n", comment_on(view, cluster_, now_)) : "";
  if (!style_.one_line) return '\n' + (style_.nodes ? host_lines(hosts, pro_) : "") + comment;
  if (style_.nodes) return compose("{}{}\n{}", pro_ ? " " : "   ", hosts, comment);
  return style_.comments ? ' ' + comment : "\n";
}

}  // namespace rota::compat::pbs_status
