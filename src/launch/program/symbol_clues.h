// What the symbols of one executable or library say about message passing.
#pragma once

#include "launch/program/elf_file.h"
#include "launch/program/program.h"

namespace rota::launch {

struct SymbolClues {
  bool readable = false;
  std::optional<ProgramKind> holds;  // The library that is inside this file.
  std::string symbol;                // Which says so.
  bool calls_mpi = false;
  bool reaches_out = false;  // It can load or start other code.
};

// The full table is large, and only a program's can add anything.
SymbolClues read_symbol_clues(const ElfFile& file, bool with_full_table);

}  // namespace rota::launch
