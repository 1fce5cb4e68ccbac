#include "cli/compile/library_flags.h"

#include <algorithm>

#include "launch/wrapping/brief_command.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli::compile {
namespace {

std::vector<std::string> shell_words(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\' && quote != '\'' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && trim({&letter, 1}).empty()) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

// /usr/lib64 and /usr/lib/x86_64-linux-gnu, but nothing below them.
bool is_system_folder(std::string_view folder) {
  if (folder.starts_with("/usr/")) folder.remove_prefix(4);
  return folder == "/lib" || folder == "/lib64" ||
         (os::parent_path(folder) == "/lib" && folder.find("-linux-") != std::string_view::npos);
}

void sort_word(const std::string& word, LibraryFlags& flags) {
  const auto starts = [&word](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&word](auto start) { return word.starts_with(start); });
  };
  const bool both = starts({"-pthread", "-fopenmp"});
  const bool file = word.starts_with('/') && (word.ends_with(".a") || word.ends_with(".so"));
  // The -fallow options are what gfortran needs for MPICH's mpif.h.
  if (both || starts({"-I", "-D", "-fallow-"})) flags.compile.push_back(word);
  if (both || file || starts({"-l", "-Wl,"})) flags.link.push_back(word);
  if (!starts({"-L"}) || is_system_folder(word.substr(2))) return;
  flags.link.insert(flags.link.end(), {word, "-Xlinker", "-rpath", "-Xlinker", word.substr(2)});
}

}  // namespace

void LibraryFlags::append(const LibraryFlags& more) {
  compile.insert(compile.end(), more.compile.begin(), more.compile.end());
  link.insert(link.end(), more.link.begin(), more.link.end());
}

std::string LibraryFlags::header_text(const std::string& header) const {
  for (const std::string& word : compile) {
    if (!word.starts_with("-I")) continue;
    if (auto text = os::read_file(compose("{}/{}", word.substr(2), header))) return *text;
  }
  return {};
}

LibraryFlags sort_flags(std::string_view line) {
  const std::vector<std::string> words = shell_words(line);
  LibraryFlags flags;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const bool has_next = at + 1 < words.size();
    if (has_next && word == "-Xlinker") {
      flags.link.insert(flags.link.end(), {word, words[++at]});
    } else if (has_next && (word == "-I" || word == "-L" || word == "-isystem")) {
      sort_word((word == "-L" ? "-L" : "-I") + words[++at], flags);
    } else {
      sort_word(word, flags);
    }
  }
  return flags;
}

std::optional<LibraryFlags> ask_pkg_config(const std::string& package, bool is_static) {
  std::vector<std::string> command = {"pkg-config", "--cflags", "--libs"};
  if (is_static) command.emplace_back("--static");
  command.insert(command.end(), {"--", package});
  const launch::Ran answer = launch::run_briefly(command);
  if (answer.status != 0) return std::nullopt;
  return sort_flags(answer.output);
}

}  // namespace rota::cli::compile
