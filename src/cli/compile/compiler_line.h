// The command line of `rota cc`: a compiler's, with a few words of Rota's among it. Those are taken
// out, and the rest is only looked at, to tell the language and whether it compiles or links.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/result.h"

namespace rota::cli::compile {

// Where a program has several, the last one's compiler links it.
enum class Language : std::uint8_t { C, Cxx, Fortran };

struct CompilerLine {
  std::vector<std::string> libraries;  // From -N, each once.
  std::string compiler;                // From --compiler.
  bool show = false;
  bool list = false;
  bool help = false;
  std::vector<std::string> words;         // The compiler's own.
  std::vector<std::string> target_words;  // Those of them that choose the machine.
  std::set<Language> languages;           // Never empty.
  bool compiles = false;
  bool links = false;
  bool is_static = false;

  Language language() const { return *languages.rbegin(); }
};

// It reads the symbols of the object files that the line names.
Result<CompilerLine> read_compiler_line(const std::vector<std::string>& arguments);

}  // namespace rota::cli::compile
