// The command lines of ssh and rsh, read only as far as is needed to tell where they lead.
#pragma once

#include <string>
#include <vector>

#include "model/result.h"

namespace rota::cli {

struct SshLine {
  std::string host;
  std::string user;                   // Empty if none is named.
  std::string letters;                // Of the options, in order and with repeats.
  std::vector<std::string> settings;  // The values of -o.
  std::vector<std::string> command;

  bool has(char letter) const { return letters.find(letter) != std::string::npos; }
};

// Options may stand on both sides of [USER@]HOST or ssh://[USER@]HOST[:PORT].
Result<SshLine> parse_ssh_line(const std::vector<std::string>& words);

}  // namespace rota::cli
