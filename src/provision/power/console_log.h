// ConsoleLog: all that one console printed, as it came. It has one older file beside it.
#pragma once

#include <string>
#include <string_view>

#include "model/result.h"
#include "os/descriptor.h"

namespace rota::provision {

// The files of one machine's console.
struct ConsoleFiles {
  std::string folder;
  std::string machine;
  bool operator==(const ConsoleFiles&) const = default;

  std::string log() const { return folder + "/" + machine + ".log"; }
  std::string older_log() const { return log() + ".1"; }
  std::string socket() const { return folder + "/" + machine + ".socket"; }
};

class ConsoleLog {
 public:
  ConsoleLog(ConsoleFiles files, std::int64_t most_bytes)
      : files_(std::move(files)), most_bytes_(most_bytes) {}

  // Makes the file anew if it is full, or somebody has removed it.
  Result<void> append(std::string_view text);

 private:
  ConsoleFiles files_;
  std::int64_t most_bytes_;
  os::Descriptor file_;
};

}  // namespace rota::provision
