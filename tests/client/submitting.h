// Prepares a submission as `rota submit` does, in a temporary folder.
#pragma once

#include <doctest/doctest.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "client/submission.h"
#include "model/text.h"

namespace rota::client {

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The current folder, for as long as it lives.
class Scratch {
 public:
  Scratch() {
    const char* base = std::getenv("TMPDIR");
    path_ = compose("{}/rota-test-XXXXXX", base == nullptr ? "/tmp" : base);
    REQUIRE(::mkdtemp(path_.data()) != nullptr);
    REQUIRE(::chdir(path_.c_str()) == 0);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    for (const char* name : {"job.sh", "socket"}) ::unlink(name);
    CHECK(::chdir("/") == 0);
    ::rmdir(path_.c_str());
  }

 private:
  std::string path_;
};

// `script` is written to job.sh.
inline Result<wire::SubmitRequest> prepare(const std::vector<std::string>& words,
                                           std::string_view script = "true\n") {
  const Scratch scratch;
  std::FILE* file = std::fopen("job.sh", "wb");
  REQUIRE(std::fwrite(script.data(), 1, script.size(), file) == script.size());
  REQUIRE(std::fclose(file) == 0);
  JobRequest request;
  const Command command{.name = "rota submit",
                        .options = with_job_options({}, request),
                        .operands = Operands::EndOptions};
  const Result<Arguments> line = apply_arguments(command, words);
  if (!line) return pass_on(line);
  cluster_wish().no_defaults = true;
  auto candidates = prepare_submission(command, *line, request, Submitter::Rota);
  if (!candidates) return pass_on(candidates);
  wire::SubmitRequest& submission = candidates->front().submission;
  submission.spec.directory = submission.spec.submit_directory = submission.spec.command = "";
  return std::move(submission);
}

inline wire::SubmitRequest accepted(const Result<wire::SubmitRequest>& submission) {
  REQUIRE_MESSAGE(submission.has_value(), submission.error().message);
  return *submission;
}

inline std::string refusal(const Result<wire::SubmitRequest>& submission) {
  return submission ? "(accepted)" : submission.error().message;
}

}  // namespace rota::client
