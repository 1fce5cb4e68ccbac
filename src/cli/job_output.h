// JobOutput: what a job has written to one of its files, so far or until it ends.
#pragma once

#include "cli/file_tail.h"
#include "cli/job_text.h"
#include "client/connection.h"

namespace rota::cli {

// Until a starting job has truncated its file, the file may hold an earlier job's output. So what
// was last written before this time is not the job's. Call it before opening the file: if the
// file's time leaves a doubt, it gives the job until `patience` after its start to truncate it.
std::optional<Time> output_written_since(const Job& job, const std::string& path,
                                         Duration patience = Duration{250});

// It may serve several jobs in turn; a file that they share is then read once.
class JobOutput {
 public:
  JobOutput(client::Connection& cluster, Stream stream, FileTail::Sink sink, Excerpt excerpt = {})
      : cluster_(cluster), stream_(stream), sink_(std::move(sink)), tail_(excerpt) {}

  // Hands the sink what is new. With `follow`, waits for the job's start and goes on until its end.
  // Gives the job's last view.
  Result<JobView> read(const JobRef& ref, JobView view, bool follow);

 private:
  Result<void> drain(const JobView& view);
  Result<JobView> read_until_end(const JobRef& ref, const JobView& view);

  client::Connection& cluster_;
  Stream stream_;
  FileTail::Sink sink_;
  FileTail tail_;
};

}  // namespace rota::cli
