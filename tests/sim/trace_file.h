// Traces for tests: text in, and the jobs as one line to compare.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

#include "sim/trace.h"

namespace rota::sim {

inline Result<Trace> read_bytes(std::string_view bytes, std::optional<std::uint32_t> nodes = 8) {
  std::FILE* const file = std::tmpfile();
  ROTA_ASSERT(file != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size());
  ROTA_ASSERT(std::fflush(file) == 0);
  Result<Trace> trace = read_trace(compose("/proc/self/fd/{}", fileno(file)), nodes);
  (void)std::fclose(file);
  return trace;
}

// "ID@SUBMIT:RUNTIME/LIMITxNODES" for each job, in seconds, with "s" after a time-shared one.
inline std::string jobs_of(const Result<Trace>& trace) {
  if (!trace) return trace.error().message;
  const auto seconds = [](Duration span) { return std::chrono::duration<double>{span}.count(); };
  std::string text;
  for (const TraceJob& job : trace->jobs) {
    text += compose("{}{}@{}:{}/{}x{}{}", text.empty() ? "" : " ", job.id,
                    seconds(job.submit.time_since_epoch()), seconds(job.runtime),
                    seconds(job.limit), job.nodes, job.time_shared ? "s" : "");
  }
  return text;
}

inline std::string jobs_in(std::string_view bytes) { return jobs_of(read_bytes(bytes)); }

inline bool has_remark(const Trace& trace, std::string_view words) {
  std::string all;
  for (const std::string& remark : trace.remarks) all += remark + '\n';
  return all.find(words) != std::string::npos;
}

}  // namespace rota::sim
