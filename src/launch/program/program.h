// Which kind of parallel program a command is, from its files alone. Nothing is run.
//
// The evidence, in order: the label that `rota cc` left, the shared libraries that the loader would
// load, and the symbols. Every file is distrusted, and the work is bounded. Plain is said only of a
// program that has no way to reach an MPI; any doubt is Unknown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rota::launch {

enum class ProgramKind : std::uint8_t {
  Unknown,  // A script, a file that cannot be read, or what may load or start other code.
  Plain,
  OpenMpi,  // And a site's library that starts by PMIx.
  Mpich,    // Its descendants too, and a site's library that starts by PMI.
  IntelMpi,
  Lam,
  Pvm,
  OwnLauncher,  // A site's library, with the command that starts its programs.
  OtherMpi,     // An MPI that Rota cannot serve.
};

struct Program {
  ProgramKind kind = ProgramKind::Unknown;
  std::string path;          // Empty if this host has no such file.
  std::string library;       // For messages: "Open MPI", "scampi". Empty for Unknown and Plain.
  std::string evidence;      // For messages: "it needs libmpi.so.40".
  std::string library_path;  // Of the MPI's shared library, if that was found.
  std::vector<std::string> missing_libraries;  // Those that this host's loader would not find.
  std::vector<std::string> launcher;           // For OwnLauncher.
};

// Where a command would run. It reads files with the caller's rights, so root must not call this
// for a user.
struct ProgramPlace {
  const std::string& directory;
  const std::vector<std::string>& environment;  // NAME=VALUE; for PATH and LD_LIBRARY_PATH.
  std::string agent_socket;                     // The site's libraries lie beside it. May be empty.
};

// As execvp() would. Empty if there is none.
std::string find_executable(const std::string& word, const ProgramPlace& place);

// `word` is the command's first.
Program recognise_program(const std::string& word, const ProgramPlace& place);

// What -NNAME says that a program is: openmpi, mpich, intelmpi, lam, pvm, or an MPI of the site.
std::optional<Program> program_by_library(std::string_view name, const std::string& agent_socket);

}  // namespace rota::launch
