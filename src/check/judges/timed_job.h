// TimedJob: a job on whole nodes, through `rota run`, with its tasks' input and output at hand.
// Its time limit bounds every wait but the one for its start.
#pragma once

#include "check/survey.h"
#include "os/descriptor.h"

namespace rota::check {

class TimedJob {
 public:
  // `words` are further options of `rota run`, and the command.
  static Result<TimedJob> start(const Survey& survey, const std::string& name, const Words& nodes,
                                const Words& words);

  void tell(const std::string& line) const;
  // Empty once the job has ended.
  std::optional<std::string> hear() const;
  // Ends the input, and gives the remaining lines. A failed job is a finding.
  Words finish(Verdict& verdict);

 private:
  pid_t runner_ = 0;
  os::Descriptor input_;
  os::Descriptor output_;
};

}  // namespace rota::check
