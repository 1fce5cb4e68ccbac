#include "cli/run_streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "model/file_pattern.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

// The job as patterns see it: a relative name starts at the step's folder, not the job's.
Job job_for_patterns(const StepWork& work) {
  Job job = work.granted.job;
  JobSpec spec = *job.spec;
  spec.directory = work.spec.directory;
  job.spec = std::make_shared<const JobSpec>(std::move(spec));
  return job;
}

bool is_null_device(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode) &&
         status.st_rdev == makedev(1, 3);
}

}  // namespace

bool input_differs_by_task(const StepWork& work) {
  const auto name_at = [&work](const PatternPlace& place) {
    return expand_file_pattern(work.spec.input, work.granted.job, place);
  };
  return name_at({.step = 0}) != name_at({"another", 1, 1, 0});
}

Result<StepInput> open_step_input(const StepWork& work) {
  const std::string& source = work.spec.input;
  const launch::StepLayout& layout = work.granted.layout;
  StepInput input{.descriptor = STDIN_FILENO};
  if (source == "none") return StepInput{};
  if (const std::optional<std::uint64_t> rank = parse_unsigned(source)) {
    if (*rank >= layout.task_count()) {
      return fail("--input={0} names no task; for a file write --input=./{0}", source);
    }
    input.rank = static_cast<std::uint32_t>(*rank);
  } else if (!source.empty() && source != "all") {
    const std::string path =
        expand_file_pattern(source, job_for_patterns(work), {.step = layout.id});
    if (input_differs_by_task(work)) {
      return fail("--input={} names a file for each task; redirect the input in the command",
                  source);
    }
    Result<os::Descriptor> file = os::open_file(path, O_RDONLY);
    if (!file) return pass_on(file);
    input.descriptor = file->get();
    input.file = std::move(*file);
  }
  if (is_null_device(input.descriptor)) return StepInput{};
  return input;
}

Result<void> open_step_output(const StepWork& work, launch::OutputWriter& output) {
  const JobSpec& spec = work.spec;
  if (spec.output.empty() && spec.error.empty()) return {};
  const Job job = job_for_patterns(work);
  const launch::StepLayout& layout = work.granted.layout;
  const std::uint32_t task_count = layout.task_count();
  PatternPlace place{.step = layout.id};
  const auto redirect = [&](launch::OutputKind kind, const std::string& pattern) -> Result<void> {
    const std::optional<std::uint64_t> rank = parse_unsigned(pattern);
    if (pattern.empty() || pattern == "all" || rank == place.task) return {};
    const bool dropped = pattern == "none" || (rank && *rank < task_count);
    const std::string path = dropped ? "/dev/null" : expand_file_pattern(pattern, job, place);
    return output.redirect(place.task, kind, path, spec.append);
  };
  for (std::size_t index = 0; index < layout.tasks.size(); ++index) {
    place.node = work.granted.node_names[index];
    for (const std::uint32_t rank : layout.ranks_on(index)) {
      place.task = rank;
      Result<void> opened = redirect(launch::OutputKind::Out, spec.output);
      if (opened)
        opened = redirect(launch::OutputKind::Err, spec.error.empty() ? spec.output : spec.error);
      if (!opened) return opened;
    }
    if (layout.tasks[index] > 0) ++place.node_index;
  }
  return {};
}

}  // namespace rota::cli
