// A user's defaults as the lowest source of a job's options, and the options that choose a cluster.
#pragma once

#include "client/defaults_file.h"
#include "client/job_options.h"

namespace rota::client {

enum class ClusterUse : std::uint8_t {
  One,
  Earliest,  // It makes a job, and reads the defaults.
  Each,
  Slurm,  // Slurm's spelling. It reads no defaults.
};

// `own`, followed by --cluster and --no-defaults, which write to cluster_wish().
std::vector<Option> with_cluster_options(std::vector<Option> own, ClusterUse use);

// The options that can be defaults. Each is checked by trying it on a job that is then dropped.
class DefaultOptions {
 public:
  DefaultOptions();
  DefaultOptions(const DefaultOptions&) = delete;
  DefaultOptions& operator=(const DefaultOptions&) = delete;

  // For a name, a synonym or a letter.
  Result<const Option*> find(std::string_view name) const;
  // Gives each line its option's proper name, where it has one.
  void rename(DefaultsFile& file) const;
  // Whether one source could not give both.
  bool contradict(const DefaultsLine& one, const DefaultsLine& other);
  // Gives its warnings.
  Result<std::vector<std::string>> check(const DefaultsLine& line);
  // The failure names the file and the line.
  Result<void> check(const DefaultsFile& file);

 private:
  Result<void> try_line(const DefaultsLine& line) const;  // The table writes to `request_`.

  JobRequest request_;
  Command command_;
};

// Checked, and with proper names. It has no lines after --no-defaults.
Result<DefaultsFile> load_job_defaults();

// Applies those for `cluster` through `command`'s table, as the source before all others. `asked`
// is what the others give without them: a default size yields to any size in that.
Result<void> apply_defaults(const DefaultsFile& file, std::string_view cluster, const Shape& asked,
                            JobKind kind, const Command& command, JobRequest& request);

}  // namespace rota::client
