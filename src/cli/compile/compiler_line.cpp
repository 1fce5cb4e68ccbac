#include "cli/compile/compiler_line.h"

#include <algorithm>
#include <optional>

#include "client/paths.h"
#include "launch/program/elf_file.h"
#include "model/text.h"

namespace rota::cli::compile {
namespace {

bool is_among(std::string_view word, std::string_view spaced) {
  return spaced.find(compose(" {} ", word)) != std::string_view::npos;
}

bool takes_next_word(std::string_view option) {
  return is_among(
      option,
      " -o -x -I -L -D -U -J -B -T -u -z -e -l -MF -MT -MQ -include -imacros -isystem"
      " -iquote -idirafter -isysroot -iprefix --sysroot --param -target -module -Xlinker"
      " -Xassembler -Xpreprocessor -Xclang -Xcompiler -mllvm -dumpbase -dumpdir ");
}

std::optional<Language> language_named(std::string_view name) {
  if (is_among(name, " c c-header ")) return Language::C;
  if (is_among(name, " c++ cxx c++-header ")) return Language::Cxx;
  if (is_among(name, " fortran f77 f95 f77-cpp-input f95-cpp-input ")) return Language::Fortran;
  return std::nullopt;
}

std::optional<Language> language_of_source(std::string_view suffix) {
  if (is_among(suffix, " c i s S ")) return Language::C;
  if (is_among(suffix, " cc cp cpp cxx c++ C CPP ii cu ")) return Language::Cxx;
  if (is_among(lower_case(suffix), " f for ftn fpp f77 f90 f95 f03 f08 ")) return Language::Fortran;
  return std::nullopt;
}

std::optional<Language> language_of_compiler(std::string_view compiler) {
  const auto has = [name = client::base_name(compiler)](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  if (has("++") || has("icpx") || has("icpc")) return Language::Cxx;
  if (has("fort") || has("flang") || has("ifx") || has("f90")) return Language::Fortran;
  return std::nullopt;
}

bool is_name(std::string_view word) {
  return !word.empty() && is_letter(word.front()) && word.find_first_of("./") == std::string::npos;
}

class LineReader {
 public:
  Result<CompilerLine> read(const std::vector<std::string>& arguments) {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const std::string& word = arguments[at];
      // Alone it is the linker's option, which no name of a file without a dot is likely to follow.
      if (word == "-N" && at + 1 < arguments.size() && is_name(arguments[at + 1]))
        return fail("a library's name follows -N with no space: -N{}", arguments[at + 1]);
      const Result<bool> own = read_own(word);
      if (!own) return pass_on(own);
      if (*own) continue;
      line_.words.push_back(word);
      if (takes_next_word(word) && at + 1 < arguments.size()) {
        line_.words.push_back(arguments[++at]);
        read_pair(word, arguments[at]);
      } else {
        word.starts_with('-') && word != "-" ? read_option(word) : read_input(word);
      }
    }
    if (!chosen_) chosen_ = language_of_compiler(line_.compiler);
    if (chosen_) line_.languages = {*chosen_};
    if (line_.languages.empty()) line_.languages = {Language::C};
    line_.links = has_link_input_ && !stops_early_;
    return std::move(line_);
  }

 private:
  Result<bool> read_own(const std::string& word) {
    const std::string value = word.substr(word.find('=') + 1);
    if (word.starts_with("-N") && word.size() > 2) {
      std::vector<std::string>& named = line_.libraries;
      if (std::ranges::find(named, word.substr(2)) == named.end()) named.push_back(word.substr(2));
    } else if (word == "--compiler" || word == "--lang") {
      return fail("{0} needs its value after an equals sign, as in {0}={1}", word,
                  word == "--lang" ? "c++" : "clang");
    } else if (word.starts_with("--compiler=")) {
      line_.compiler = value;
    } else if (word.starts_with("--lang=")) {
      chosen_ = language_named(lower_case(value));
      if (!chosen_) return fail("--lang: {} is not c, c++ or fortran", in_quotes(value));
    } else if (is_among(word, " --show --list --help ")) {
      line_.show |= word == "--show";
      line_.list |= word == "--list";
      line_.help |= word == "--help";
    } else {
      return false;
    }
    return true;
  }

  void read_pair(const std::string& option, const std::string& value) {
    if (option == "-x") read_option(option + value);
    if (option == "-target") line_.target_words.insert(line_.target_words.end(), {option, value});
  }

  void read_option(const std::string& word) {
    if (is_among(word, " -c -S -E -M -MM -r -fsyntax-only ")) stops_early_ = true;
    if (is_among(word, " -static -static-pie ")) line_.is_static = true;
    if (is_among(word, " -m32 -m64 -mx32 ") || word.starts_with("--target=")) {
      line_.target_words.push_back(word);
    }
    if (word.starts_with("-x")) {
      forced_ = language_named(word.substr(2));
      forced_header_ = word.ends_with("-header");
    }
  }

  void read_input(const std::string& path) {
    const std::string suffix = path.substr(path.rfind('.') + 1);
    const std::optional<Language> language = forced_ ? forced_ : language_of_source(suffix);
    const bool header = forced_ ? forced_header_ : is_among(suffix, " h hh hpp hxx H ");
    // A file of further words may hold anything.
    line_.compiles |= language || header || path == "-" || path.starts_with('@');
    has_link_input_ |= !header;
    if (language) line_.languages.insert(*language);
    if (!language && suffix == "o") read_object(path);
  }

  void read_object(const std::string& path) {
    const std::optional<launch::ElfFile> object = launch::ElfFile::open(path);
    if (!object) return;
    object->visit_symbols(launch::ElfFile::Table::Full,
                          [this](std::string_view name, bool defined) {
                            if (name.starts_with("_Z") || name.starts_with("__gxx_"))
                              line_.languages.insert(Language::Cxx);
                            if (name.starts_with("_gfortran_") || name == "MAIN__" ||
                                (!defined && name.starts_with("mpi_") && name.ends_with('_'))) {
                              line_.languages.insert(Language::Fortran);
                            }
                          });
  }

  CompilerLine line_;
  std::optional<Language> chosen_;
  std::optional<Language> forced_;  // By -x, for the inputs that follow.
  bool forced_header_ = false;
  bool has_link_input_ = false;
  bool stops_early_ = false;
};

}  // namespace

Result<CompilerLine> read_compiler_line(const std::vector<std::string>& arguments) {
  return LineReader{}.read(arguments);
}

}  // namespace rota::cli::compile
