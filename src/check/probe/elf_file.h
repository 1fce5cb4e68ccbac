// What the dynamic loader reads of a program or library.
#pragma once

#include "check/probe/question.h"

namespace rota::check::probe {

struct ElfFile {
  std::string model;    // "LP64" or "ILP32".
  bool native = false;  // For this host's processors.
  Words needed;
  Words search_path;  // As written, with $ORIGIN.
};

// Empty unless it is a whole program or shared library.
std::optional<ElfFile> read_elf(const std::string& path);
// Whether it is one for this host, in that data model.
bool is_library_of(const std::string& path, const std::string& model);

}  // namespace rota::check::probe
