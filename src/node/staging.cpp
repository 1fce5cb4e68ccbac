#include "node/staging.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/file_pattern.h"
#include "model/staged_path.h"
#include "model/text.h"
#include "node/as_owner.h"
#include "node/bundle.h"
#include "node/root/seal.h"
#include "node/stage_out.h"
#include "os/files.h"

namespace rota::node {
namespace {

constexpr Duration kCopyTime = std::chrono::minutes{2};
constexpr std::string_view kNowhere = "/dev/null";

// As the submitting host will name them.
launch::StandardFiles home_paths(const wire::Launch& launch) {
  const JobSpec& spec = *launch.job.spec;
  const auto expand = [&](const std::string& pattern) {
    return expand_file_pattern(pattern, launch.job, {.node = launch.node_names.front()});
  };
  return {.input = expand(spec.input),
          .output = expand(spec.output),
          .error = expand(spec.error.empty() ? spec.output : spec.error)};
}

bool has_bundle(const wire::Launch& launch) {
  return launch.node_index == 0 && sends_back(*launch.job.spec);
}

// The owner of a sealed job needs no account on its nodes.
User bundles_owner(const wire::Launch& launch) {
  constexpr std::uint32_t kNoGroup = 65534;
  if (!launch.sealed_owner) return launch.job.owner;
  return {launch.sealed_owner->uid, kNoGroup, launch.sealed_owner->name, true};
}

Result<void> open_bundle(const wire::Launch& launch, const Bundle& bundle) {
  const Job& job = launch.job;
  const launch::StandardFiles home = home_paths(launch);
  std::vector<JobStream> streams;
  if (home.output != kNowhere) streams.push_back(JobStream::Output);
  if (home.error != kNowhere && home.error != home.output) streams.push_back(JobStream::Error);
  const Ticket ticket{{job.run(), bundles_owner(launch), job.submitted, launch.payload.umask},
                      launch.node_names.front(),
                      job.submit_node,
                      launch.sealed_owner.has_value()};
  if (Result<void> made = create_bundle(bundle, ticket, streams); !made) return made;
  if (ticket.lent) {
    if (auto lent = lend_bundle(bundle, ticket.consignment.owner, job.owner); !lent) return lent;
  }
  for (const StagedFile& file : launch.payload.files) {
    if (file.name == home.input) return create_for_owner(bundle.input(), job.owner, file.content);
  }
  return {};
}

// A folder stays writable, so that it can be filled now and emptied later.
Result<void> lay_out(const std::vector<StagedFile>& files, const std::string& scratch) {
  for (const StagedFile& file : files) {
    const std::optional<std::string> name = inner_path(file.name);
    if (!name) continue;  // An input file.
    const std::string path = compose("{}/{}", scratch, *name);
    const bool folder = S_ISDIR(file.mode);
    Result<void> made = os::make_directories(folder ? path : os::parent_path(path));
    if (made && !folder) made = os::write_file(path, file.content, 0600);
    if (!made) return fail(ErrorKind::System, "cannot stage in: {}", made.error().message);
    ::chmod(path.c_str(), (file.mode & ACCESSPERMS) | (folder ? S_IRWXU : 0));
  }
  return {};
}

Result<void> collect(const wire::Launch& launch, const std::string& destination,
                     const std::string& scratch, const std::string& error_file) {
  const std::vector<std::string> remarks = collect_files(
      stage_out_patterns(launch.job, launch.node_names.front()), scratch, destination);
  if (remarks.empty()) return {};
  if (const auto file = os::open_file(error_file, O_WRONLY | O_APPEND)) {
    for (const std::string& remark : remarks) {
      (void)os::write_all(file->get(), compose("rota: {}\n", printable(remark)));
    }
  }
  return fail("{}", printable(remarks.front()));
}

}  // namespace

Result<void> stage_in(wire::Launch& launch, const std::string& spool, const std::string& scratch) {
  if (!launch.job.spec->no_shared_files) return {};
  if (has_bundle(launch)) {
    if (auto opened = open_bundle(launch, bundle_of(spool, launch.job.run())); !opened)
      return opened;
  }
  if (launch.payload.files.empty()) return {};
  Result<void> laid_out = as_owner(
      launch.job.owner, [&] { return lay_out(launch.payload.files, scratch); }, kCopyTime);
  // A child's peak memory starts at what its parent held when it forked.
  std::vector<StagedFile>{}.swap(launch.payload.files);
  ::malloc_trim(0);
  return laid_out;
}

launch::StandardFiles staged_streams(const wire::Launch& launch, const std::string& spool,
                                     const std::string& scratch) {
  const std::string nowhere{kNowhere};
  if (!has_bundle(launch)) return {nowhere, nowhere, nowhere, true};
  const Bundle bundle = bundle_of(spool, launch.job.run());
  const launch::StandardFiles home = home_paths(launch);
  launch::StandardFiles files{bundle.input(), bundle.stream(JobStream::Output),
                              bundle.stream(JobStream::Error), true};
  if (home.output == kNowhere) files.output = nowhere;
  if (home.error == kNowhere) files.error = nowhere;
  if (home.error == home.output) files.error = files.output;
  if (::access(files.input.c_str(), F_OK) != 0) {  // There is none, or it is bound in.
    const std::string& pattern = launch.job.spec->input;
    files.input = pattern.empty() || pattern.starts_with('/')
                      ? home.input
                      : scratch + expand_file_pattern('/' + pattern, launch.job,
                                                      {.node = launch.node_names.front()});
  }
  return files;
}

Result<void> stage_out(const wire::Launch& launch, const std::string& spool,
                       const std::string& scratch, const Fence* fence) {
  if (!has_bundle(launch) || launch.job.spec->stage_out.empty()) return {};
  const Bundle bundle = bundle_of(spool, launch.job.run());
  if (!read_ticket(bundle)) return {};  // The job never started.
  const std::string error_file = staged_streams(launch, spool, scratch).error;
  const bool sealed = launch.sealed_owner.has_value();
  return as_owner(
      launch.job.owner,
      [&] { return collect(launch, sealed ? "." : bundle.files(), scratch, error_file); },
      kCopyTime, -1, [&] { return sealed ? enter_for_stage_out(*fence, bundle) : Result<void>{}; });
}

}  // namespace rota::node
