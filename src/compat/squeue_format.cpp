#include "compat/squeue_format.h"

#include <algorithm>
#include <array>

#include "cli/job_text.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "client/option_values.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat {

struct QueueFormat::Field {
  char letter = 0;
  std::string_view heading;
  std::string (*value)(const QueueRow&) = nullptr;
  std::string_view constant;  // For what Rota does not have, in place of `value`.
};

namespace {

using Row = const QueueRow&;

constexpr std::uint64_t kWidestColumn = 10'000;
constexpr std::string_view kUncutFields = "MlLN";
// Those that come from what a job asks for, which a redacted view lacks.
constexpr std::string_view kPrivateFields = "lLcmbhfnxWEkoZdyQ";

const Job& job(Row row) { return row.view->job; }
const JobSpec& spec(Row row) { return *row.view->job.spec; }
const Shape& shape(Row row) { return spec(row).shape; }
bool waits(Row row) { return cli::row_state(*row.view) == JobState::Pending; }
Duration limit(Row row) { return spec(row).limit.value_or(Duration{}); }
Duration used(Row row) { return waits(row) ? Duration{} : cli::elapsed(job(row), row.now); }
std::string or_null(const std::string& text) { return text.empty() ? "(null)" : printable(text); }
std::string stamp(std::optional<Time> time) {
  return time ? cli::local_timestamp(*time, 'T') : "N/A";
}
std::optional<Time> start(Row row) {
  return waits(row) ? cli::whole_second_up(row.view->expected) : job(row).start;
}

std::string label(Row row) {
  return row.task ? compose("{}_{}", number(job(row).id), *row.task) : cli::row_label(*row.view);
}

std::string task_index(Row row) {
  if (row.task) return std::to_string(*row.task);
  if (const std::optional<ArrayTask>& task = job(row).task) return std::to_string(task->index);
  return job(row).array ? cli::row_tasks(*row.view) : "N/A";
}

std::string end_time(Row row) {
  if (has_ended(job(row).state)) return stamp(job(row).end);
  const std::optional<Time> from = start(row);
  return from && spec(row).limit ? stamp(*from + limit(row)) : "N/A";
}

std::string node_list(Row row) { return waits(row) ? "" : format_host_list(row.view->node_names); }

std::string nodes_or_reason(Row row) {
  const std::string_view reason = slurm_reason(*row.view);
  return waits(row) || reason != "None" ? compose("({})", reason) : node_list(row);
}

std::string count(Row row, std::uint32_t value) {
  return row.view->redacted && value == 0 ? "N/A" : std::to_string(value);
}

std::string size(Mebibytes value) { return value == 0 ? "0" : format_memory(value); }

std::string memory(Row row) {
  return size(shape(row).memory_per_node.value_or(shape(row).memory_per_cpu.value_or(0)));
}

std::string unmet_conditions(Row row) {
  std::vector<std::string> parts;
  for (const Condition& condition : job(row).unmet)
    parts.push_back(format_condition(condition) + "(unfulfilled)");
  return or_null(join(parts, spec(row).dependency.any ? "?" : ","));
}

std::string gpus(Row row) {
  return shape(row).gpus_per_node == 0 ? "N/A" : compose("gres:gpu:{}", shape(row).gpus_per_node);
}

std::string sharing(Row row) {
  if (shape(row).sharing == Sharing::Exclusive) return "NO";
  return shape(row).sharing == Sharing::TimeShared ? "YES" : "OK";
}

// clang-format off
constexpr auto kFields = std::to_array<QueueFormat::Field>({
    {'i', "JOBID", label},
    {'A', "JOBID", [](Row row) { return std::to_string(number(job(row).id)); }},
    {'F', "ARRAY_JOB_ID", [](Row row) { return std::to_string(number(job(row).payload_id())); }},
    {'K', "ARRAY_TASK_ID", task_index},
    {'j', "NAME", [](Row row) { return printable(spec(row).name); }},
    {'P', "PARTITION", [](Row row) { return spec(row).queue; }},
    {'u', "USER", [](Row row) { return job(row).owner.name; }},
    {'U', "UID", [](Row row) { return std::to_string(number(job(row).owner.uid)); }},
    {'G', "GROUP", [](Row row) { return std::to_string(job(row).owner.gid); }},
    {'t', "ST", [](Row row) { return std::string{state_code(cli::row_state(*row.view))}; }},
    {'T', "STATE", [](Row row) { return upper_case(state_name(cli::row_state(*row.view))); }},
    {'r', "REASON", [](Row row) { return std::string{slurm_reason(*row.view)}; }},
    {'R', "NODELIST(REASON)", nodes_or_reason},
    {'N', "NODELIST", node_list},
    {'B', "EXEC_HOST", [](Row row) {
       return waits(row) || row.view->node_names.empty() ? "n/a" : row.view->node_names[0]; }},
    {'M', "TIME", [](Row row) { return slurm_duration(used(row)); }},
    {'l', "TIME_LIMIT", [](Row row) { return slurm_duration(limit(row)); }},
    {'L', "TIME_LEFT", [](Row row) {
       return slurm_duration(std::max(Duration{}, limit(row) - used(row))); }},
    {'V', "SUBMIT_TIME", [](Row row) { return stamp(job(row).submitted); }},
    {'S', "START_TIME", [](Row row) { return stamp(start(row)); }},
    {'e', "END_TIME", end_time},
    {'D', "NODES", [](Row row) { return count(row, row.view->node_count); }},
    {'C', "CPUS", [](Row row) { return count(row, row.view->cpu_count); }},
    {'c', "MIN_CPUS", [](Row row) {
       return std::to_string(std::uint64_t{shape(row).cpus_per_task.value_or(1)} *
                             shape(row).tasks_per_node.value_or(1)); }},
    {'m', "MIN_MEMORY", memory},
    {'b', "TRES_PER_NODE", gpus},
    {'h', "OVER_SUBSCRIBE", sharing},
    {'f', "FEATURES", [](Row row) {
       return or_null(client::format_constraint(shape(row).features)); }},
    {'n', "REQ_NODES", [](Row row) { return format_host_list(shape(row).named_nodes); }},
    {'x', "EXC_NODES", [](Row row) { return format_host_list(shape(row).excluded_nodes); }},
    {'W', "LICENSES", [](Row row) {
       return or_null(client::format_licenses(shape(row).licenses)); }},
    {'E', "DEPENDENCY", unmet_conditions},
    {'k', "COMMENT", [](Row row) { return or_null(spec(row).comment); }},
    {'o', "COMMAND", [](Row row) { return or_null(spec(row).command); }},
    {'Z', "WORK_DIR", [](Row row) { return printable(spec(row).directory); }},
    {'d', "MIN_TMP_DISK", [](Row row) { return size(shape(row).scratch_per_node); }},
    {'y', "NICE", [](Row row) { return std::to_string(-std::int64_t{spec(row).priority}); }},
    {'Q', "PRIORITY", [](Row row) { return std::to_string(spec(row).priority); }},
    {'Y', "SCHEDNODES", nullptr, "(null)"},
    {'a', "ACCOUNT", nullptr, "(null)"},
    {'q', "QOS", nullptr, "(null)"},
    {'v', "RESERVATION", nullptr, "(null)"},
    {'w', "WCKEY", nullptr, "(null)"},
    {'O', "CONTIGUOUS", nullptr, "0"},
    {'X', "CORE_SPEC", nullptr, "N/A"},
});
// clang-format on

// The first `width` characters of UTF-8 text; all of it for 0.
std::string_view leading(std::string_view text, std::size_t width) {
  if (width == 0) return text;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text[at] & 0xC0) != 0x80 && width-- == 0) return text.substr(0, at);
  }
  return text;
}

}  // namespace

Result<QueueFormat> QueueFormat::parse(std::string_view text) {
  QueueFormat format;
  std::vector<std::string_view> pieces = split(text, '%');
  format.prefix_ = pieces.front();
  pieces.erase(pieces.begin());
  for (std::string_view piece : pieces) {
    Column column{.right = !take_while(piece, ".").empty()};
    take_while(piece, "-");
    column.width =
        std::min(parse_unsigned(take_while(piece, "0123456789")).value_or(0), kWidestColumn);
    for (const Field& field : kFields) {
      if (piece.starts_with(field.letter)) column.field = &field;
    }
    if (column.field == nullptr)
      return fail("Invalid job format specification: {}", piece.substr(0, 1));
    column.whole = kUncutFields.find(piece[0]) != std::string_view::npos;
    column.suffix = piece.substr(1);
    format.columns_.push_back(std::move(column));
  }
  return format;
}

void QueueFormat::append_cell(const Column& column, std::string_view value, std::string& out) {
  if (!column.whole) value = leading(value, column.width);
  const std::size_t padding = column.width - std::min(column.width, cli::text_width(value));
  out.append(column.right ? padding : 0, ' ').append(value).append(column.right ? 0 : padding, ' ');
  out += column.suffix;
}

std::string QueueFormat::heading() const {
  std::string out = prefix_;
  for (const Column& column : columns_) {
    append_cell(column, leading(column.field->heading, column.width), out);
  }
  return out + '\n';
}

void QueueFormat::append_row(const QueueRow& row, std::string& out) const {
  out += prefix_;
  for (const Column& column : columns_) {
    const Field& field = *column.field;
    if (row.view->redacted && kPrivateFields.find(field.letter) != std::string_view::npos) {
      append_cell(column, "N/A", out);
    } else if (field.value == nullptr) {
      append_cell(column, field.constant, out);
    } else {
      append_cell(column, field.value(row), out);
    }
  }
  out += '\n';
}

}  // namespace rota::compat
