#include "launch/program/symbol_clues.h"

#include <algorithm>
#include <array>

namespace rota::launch {
namespace {

struct Signature {
  std::string_view name;
  ProgramKind kind;
  bool is_prefix = false;

  bool matches(std::string_view symbol) const {
    return is_prefix ? symbol.starts_with(name) : symbol == name;
  }
};

// An earlier one wins: Intel MPI descends from MPICH, and Open MPI has a few MPIR_ symbols, for
// debuggers. None is data, of which a program that only uses the library would hold a copy.
constexpr auto kSignatures = std::to_array<Signature>({
    {"ompi_mpi_finalize", ProgramKind::OpenMpi},
    {"lam_mpi_init", ProgramKind::Lam},
    {"I_MPI_", ProgramKind::IntelMpi, true},
    {"MPIR_Err_create_code", ProgramKind::Mpich},
    {"MPII_", ProgramKind::Mpich, true},
    {"MPI_Init", ProgramKind::OtherMpi},
    {"mpi_init_", ProgramKind::OtherMpi},
    {"pvm_mytid", ProgramKind::Pvm},
});

bool is_way_out(std::string_view name) {
  constexpr auto kWays = std::to_array<std::string_view>(
      {"dlopen", "dlmopen", "system", "popen", "fexecve", "syscall", "wordexp"});
  return name.starts_with("execv") || name.starts_with("execl") ||
         name.starts_with("posix_spawn") || name.starts_with("pidfd_spawn") ||
         std::ranges::find(kWays, name) != kWays.end();
}

}  // namespace

SymbolClues read_symbol_clues(const ElfFile& file, bool with_full_table) {
  SymbolClues clues;
  std::size_t best = kSignatures.size();
  const auto visit = [&](std::string_view name, bool defined) {
    if (!defined) {
      clues.calls_mpi |= name.starts_with("MPI_") || name.starts_with("mpi_");
      clues.reaches_out |= is_way_out(name);
      return;
    }
    for (std::size_t index = 0; index < best; ++index) {
      if (!kSignatures.at(index).matches(name)) continue;
      best = index;
      clues.holds = kSignatures.at(index).kind;
      clues.symbol = name;
    }
  };
  clues.readable = file.visit_symbols(ElfFile::Table::Dynamic, visit);
  if (with_full_table) file.visit_symbols(ElfFile::Table::Full, visit);
  return clues;
}

}  // namespace rota::launch
