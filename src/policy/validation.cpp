#include "policy/validation.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "model/limits.h"
#include "model/mail_address.h"
#include "model/text.h"

namespace rota::policy {
namespace {

constexpr std::int32_t kHighestSignal = 64;
constexpr std::int32_t kMaxPriority = 1'000'000'000;
constexpr std::size_t kLongestLabel = 254;
constexpr std::chrono::hours kLongestGrace{24};
constexpr std::size_t kMaxListItems = 1000;                     // Features, licences or warnings.
constexpr std::size_t kMaxNoteBytes = std::size_t{256} << 10U;  // The command and warnings.

std::size_t total_size(const std::vector<std::string>& texts) {
  std::size_t size = 0;
  for (const std::string& text : texts) size += text.size() + 1;
  return size;
}

bool has_repeats(const std::vector<std::string>& names) {
  return std::set<std::string>{names.begin(), names.end()}.size() != names.size();
}

Result<void> validate_counts(const Shape& shape) {
  const std::initializer_list<std::pair<const char*, std::optional<std::uint32_t>>> counts = {
      {"-N", shape.min_nodes},
      {"-N", shape.max_nodes},
      {"-n", shape.tasks},
      {"--ntasks-per-node", shape.tasks_per_node},
      {"-c", shape.cpus_per_task}};
  for (const auto& [option, count] : counts) {
    if (count == 0U) return fail("{0} 0 asks for nothing; use {0} 1 or more", option);
    if (count > kMaxCount) return fail("{} {} is past the limit of {}", option, *count, kMaxCount);
  }
  if (std::max({shape.gpus_per_node, shape.gpus_per_task, shape.gpus_to_spread}) > kMaxCount) {
    return fail("a job may ask for {} GPUs at most", kMaxCount);
  }
  if (shape.max_nodes && shape.min_nodes > shape.max_nodes) {
    return fail("-N {0}-{1} runs backwards; use -N {1}-{0}", *shape.min_nodes, *shape.max_nodes);
  }
  if (shape.max_nodes && shape.named_nodes.size() > *shape.max_nodes) {
    return fail("-w names {0} nodes, but -N allows {1}; use -N {0}, or name fewer",
                shape.named_nodes.size(), *shape.max_nodes);
  }
  if (shape.tasks && shape.named_nodes.size() > *shape.tasks) {
    return fail("-w names {0} nodes, but -n gives only {1} a task; use -n {0}, or name fewer",
                shape.named_nodes.size(), *shape.tasks);
  }
  for (const std::optional<Mebibytes>& memory :
       {shape.memory_per_node, shape.memory_per_cpu, std::optional{shape.scratch_per_node}}) {
    if (memory && (*memory < 0 || *memory > kMaxMemoryMib)) {
      return fail("memory and scratch must be between 0 and {}", format_memory(kMaxMemoryMib));
    }
  }
  return {};
}

Result<void> validate_lists(const Shape& shape) {
  if (shape.sharing > Sharing::TimeShared) return fail("this kind of node sharing is unknown");
  if (shape.features.size() > kMaxListItems || shape.licenses.size() > kMaxListItems) {
    return fail("a job may name {} features and as many licences at most", kMaxListItems);
  }
  if (shape.named_nodes.size() + shape.excluded_nodes.size() > kMaxHostListNames) {
    return fail("a job may name {} nodes at most", kMaxHostListNames);
  }
  if (has_repeats(shape.named_nodes)) return fail("-w names a node twice; name each once");
  std::vector<std::string> licenses;
  for (const Counted& license : shape.licenses) {
    if (license.count < 1) {
      return fail("-L {0}:{1} asks for nothing; use -L {0}:1", printable(license.name),
                  license.count);
    }
    licenses.push_back(license.name);
  }
  if (has_repeats(licenses)) return fail("-L names a licence twice; write NAME:COUNT once");
  return {};
}

Result<void> validate_times(const JobSpec& spec, Time now) {
  if (spec.limit && (*spec.limit < std::chrono::seconds{1} || *spec.limit > kMaxDuration)) {
    return fail("a time limit must be between 1s and {}d", kMaxDuration.count());
  }
  if (spec.begin > now + kMaxDuration) {
    return fail("a job may begin {} days from now at most", kMaxDuration.count());
  }
  if (spec.dependency.conditions.size() > kMaxDependencies) {
    return fail("a job may depend on {} others at most; depend on an array, or use a chain",
                kMaxDependencies);
  }
  for (const Condition& condition : spec.dependency.conditions) {
    if (condition.kind > DependencyKind::Singleton || condition.delay < Duration::zero() ||
        condition.delay > kMaxDuration) {
      return fail("the dependency is not one that this controller knows");
    }
  }
  return spec.warning_signal ? validate_signal(spec.warning_signal->signal) : Result<void>{};
}

Result<void> validate_texts(const JobSpec& spec) {
  if (spec.name.size() > kMaxNameBytes || spec.comment.size() > kMaxNameBytes ||
      spec.queue.size() > kMaxNameBytes || spec.submit_host.size() > kMaxNameBytes) {
    return fail("a job's name and comment may have {} bytes each; shorten them", kMaxNameBytes);
  }
  for (const std::string* path : {&spec.directory, &spec.input, &spec.output, &spec.error,
                                  &spec.submit_directory, &spec.before_hook, &spec.after_hook,
                                  &spec.shape.network, &spec.shape.device_kind, &spec.root}) {
    if (path->size() > kMaxPathBytes) return fail("a path may have {} bytes", kMaxPathBytes);
  }
  std::size_t notes = spec.command.size() + total_size(spec.warnings) + total_size(spec.stage_in) +
                      total_size(spec.stage_out);
  for (const BindMount& bind : spec.binds) notes += bind.source.size() + bind.target.size() + 1;
  for (const Annotation& note : spec.annotations) notes += note.name.size() + note.value.size() + 1;
  for (const auto& choices : spec.shape.features) notes += total_size(choices);
  if (notes > kMaxNoteBytes) {
    return fail("a job's command line, warnings and lists of paths may have {} bytes; use a script",
                kMaxNoteBytes);
  }
  if (spec.priority > kMaxPriority || spec.priority < -kMaxPriority) {
    return fail("a priority must be between -{0} and {0}", kMaxPriority);
  }
  return {};
}

Result<void> validate_site_options(const JobSpec& spec) {
  for (const std::string* name :
       {&spec.project, &spec.reservation, &spec.application, &spec.notices.address}) {
    if (name->size() > kLongestLabel)
      return fail("a project, reservation, application or mail address may have {} bytes",
                  kLongestLabel);
  }
  if (const std::string& address = spec.notices.address; !address.empty()) {
    if (const auto valid = check_mail_address(address); !valid)
      return fail("--mail-user: {}", valid.error().message);
  }
  if (spec.notices.occasions.size() > kMaxListItems)
    return fail("the job asks for too many notices");
  if (spec.quantum && (*spec.quantum < std::chrono::seconds{1} || *spec.quantum > kMaxDuration)) {
    return fail("a quantum must be between 1s and {}d", kMaxDuration.count());
  }
  if (!spec.checkpoint) return {};
  const Duration grace = spec.checkpoint->grace.value_or(Duration{1});
  if (grace <= Duration::zero() || grace > kLongestGrace) {
    return fail("a checkpoint's grace must be more than 0s and at most {}h", kLongestGrace.count());
  }
  if (spec.checkpoint->signal == SIGKILL || spec.checkpoint->signal == SIGSTOP) {
    return fail("no program can save its state on KILL or STOP; use a signal such as USR1");
  }
  return validate_signal(spec.checkpoint->signal);
}

Result<void> validate_reservation_times(const ReservationOrder& order, Time now) {
  if (order.end && order.length) return fail("-t and --until both say when it ends; keep one");
  if (!well_formed(order.hours)) return fail("the hours are not a valid set");
  if (!order.end && !order.length && order.hours.empty())
    return fail("say how long, with -t or --until");
  if (order.length && !order.hours.empty())
    return fail(
        "--every gives the length of each time; leave -t out, or end the series with --until");
  if (order.length && (*order.length < std::chrono::seconds{1} || *order.length >= kMaxDuration)) {
    return fail(
        "a reservation must last at least 1s and less than {}d; give a length such as -t 2h",
        kMaxDuration.count());
  }
  if (std::max(order.begin, order.end) > now + kMaxDuration) {
    return fail("a reservation may lie {} days from now at most", kMaxDuration.count());
  }
  if (order.begin && *order.begin < now - std::chrono::minutes{1})
    return fail("--begin is in the past; give a later time, or now");
  return {};
}

Result<void> validate_array(const JobSpec& spec) {
  if (!spec.array) return {};
  if (spec.interactive) return fail("an interactive job cannot be an array; use rota submit");
  if (!spec.array->indices.well_formed() || spec.array->indices.empty() ||
      spec.array->max_running > kMaxCount) {
    return fail("an array must have between 1 and {} tasks", kMaxArrayTasks);
  }
  return {};
}

}  // namespace

Result<void> validate(const JobSpec& spec, Time now) {
  return validate_counts(spec.shape)
      .and_then([&] { return validate_lists(spec.shape); })
      .and_then([&] { return validate_times(spec, now); })
      .and_then([&] { return validate_texts(spec); })
      .and_then([&] { return validate_site_options(spec); })
      .and_then([&] { return validate_array(spec); });
}

Result<void> validate(const ReservationOrder& order, Time now) {
  constexpr std::size_t kLongestName = 64;
  const auto plain = [](char letter) {
    return is_letter(letter) || is_digit(letter) ||
           std::string_view{"_-.@+"}.find(letter) != std::string_view::npos;
  };
  if (order.name.size() > kLongestName || order.name.starts_with('-') ||
      !std::ranges::all_of(order.name, plain)) {
    return fail("{} cannot be a name; use up to {} letters, digits and _ - . @ +",
                in_quotes(order.name), kLongestName);
  }
  if (order.key.size() > kMaxNameBytes || order.reason.size() > kMaxNameBytes ||
      order.users.size() > kMaxListItems ||
      total_size(order.users) > kMaxListItems * kLongestName) {
    return fail("a reservation may name {} people, and its reason may have {} bytes", kMaxListItems,
                kMaxNameBytes);
  }
  Shape shape{.features = order.features, .named_nodes = order.named_nodes};
  if (order.node_count != 0) shape.min_nodes = shape.max_nodes = order.node_count;
  return validate_counts(shape).and_then([&] { return validate_lists(shape); }).and_then([&] {
    return validate_reservation_times(order, now);
  });
}

Result<void> validate(const Payload& payload) {
  if (payload.script.size() > kMaxScriptBytes) {
    return fail("a script may have {} bytes; move its data to a file", kMaxScriptBytes);
  }
  std::size_t staged = payload.script.size();
  for (const StagedFile& file : payload.files) staged += file.name.size() + file.content.size();
  if (!payload.files.empty() && staged > kMaxStageInBytes) {
    return fail("the script and the staged files may have {} bytes; use --bind for big data",
                kMaxStageInBytes);
  }
  if (total_size(payload.environment) + total_size(payload.arguments) > kMaxEnvironmentBytes) {
    return fail("the environment and arguments may have {} bytes; use --export to send less",
                kMaxEnvironmentBytes);
  }
  return {};
}

Result<void> validate_signal(std::int32_t signal) {
  if (signal >= 1 && signal <= kHighestSignal) return {};
  return fail("there is no signal {}; use 1 to {}, or a name such as USR1", signal, kHighestSignal);
}

}  // namespace rota::policy
