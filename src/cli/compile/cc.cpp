#include "cli/compile/cc.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "cli/compile/label.h"
#include "cli/output.h"
#include "cli/table.h"
#include "client/clusters.h"
#include "client/locate.h"
#include "client/paths.h"
#include "client/typing_slips.h"
#include "config/config.h"
#include "launch/program/site_libraries.h"
#include "launch/wrapping/brief_command.h"
#include "launch/wrapping/wrapper.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/folder_tree.h"
#include "os/poll_set.h"
#include "os/spawn.h"

namespace rota::cli::compile {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kCcHelp = R"(Usage: rota cc [-NLIBRARY...] [OPTIONS] FILE...

Compiles and links C, C++ or Fortran with the libraries that -N names, and labels the
program so that `rota run` knows how to start it. Other options go to the compiler.

  -NLIBRARY           openmpi, mpich, intelmpi, lam, pvm, blas, lapack, or one of the site's
  --compiler=PROGRAM  instead of $ROTA_CC, $ROTA_CXX or $ROTA_FC, or else cc, c++ or gfortran
  --lang=LANGUAGE     c, c++ or fortran, where the files do not tell
  --list              list the libraries, and whether this host has them
  --show              print the compiler's command, and run nothing

  rota cc -Nmpich -Nblas -O2 -o pingpong pingpong.c
  make CC="rota cc -Nopenmpi"
)";

void add_words(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Result<std::vector<SiteLibrary>> site_libraries() {
  const std::string file = os::own_variable("ROTA_CC_CONFIG");
  if (file.empty())
    return launch::read_site_libraries(client::chosen_socket().value_or(client::agent_socket()));
  Result<Settings> settings = config::read_settings(file);
  if (!settings) return fail("ROTA_CC_CONFIG: {}", settings.error().message);
  return std::move(settings->site.libraries);
}

// Never $CC, which may be this command.
Result<Words> choose_compiler(const CompilerLine& line) {
  constexpr std::array kVariables{"ROTA_CC", "ROTA_CXX", "ROTA_FC"};
  constexpr std::array kUsual{"cc", "c++", "gfortran"};
  const auto language = static_cast<std::size_t>(line.language());
  std::string text = line.compiler;
  if (trim(text).empty()) text = os::own_variable(kVariables.at(language));
  if (trim(text).empty()) text = kUsual.at(language);
  if (!launch::find_tool(text).empty()) return Words{text};
  Words words;  // As in "ccache gcc".
  for (const std::string_view word : split(trim(text), ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  if (client::base_name(words.front()) == "rota") {
    return fail("the compiler cannot be rota itself; name a real one, such as gcc");
  }
  if (!launch::find_tool(words.front()).empty()) return words;
  return fail("there is no compiler {}; install it, or name another with --compiler= or {}",
              in_quotes(words.front()), kVariables.at(language));
}

Result<std::vector<Library>> choose_libraries(Words names, const std::vector<Library>& known) {
  // LAPACK calls BLAS, so that comes after it.
  if (std::ranges::count(names, "lapack") > 0) {
    std::erase(names, "blas");
    names.emplace_back("blas");
  }
  Words all;
  for (const Library& library : known) all.push_back("-N" + library.name);
  std::vector<Library> chosen;
  for (const std::string& name : names) {
    const auto library = std::ranges::find(known, name, &Library::name);
    if (library == known.end()) {
      return fail("{} names no library{}", in_quotes("-N" + name), suggestion("-N" + name, all));
    }
    const auto rival = std::ranges::find(chosen, true, &Library::communicates);
    if (library->communicates && rival != chosen.end()) {
      return fail("a program is started for one library only; choose -N{} or -N{}", rival->name,
                  name);
    }
    chosen.push_back(*library);
  }
  return chosen;
}

int list_libraries(const std::vector<Library>& known, const LibraryQuery& query) {
  Table table{{{"OPTION"}, {"HERE"}, {"LIBRARY"}}};
  for (const Library& library : known) {
    table.add_row(
        {"-N" + library.name, find_library(library, query) ? "yes" : "no", library.description});
  }
  table.print();
  return 0;
}

Result<LibraryFlags> gather_flags(const CompilerLine& line, const std::vector<Library>& libraries,
                                  const Words& compiler) {
  // The other languages' bindings bring C's with them.
  std::set<Language> languages = line.languages;
  if (languages.size() > 1) languages.erase(Language::C);
  LibraryFlags flags;
  for (const Library& library : libraries) {
    for (const Language language : languages) {
      Result<LibraryFlags> found = find_library(library, {language, compiler, line.is_static});
      if (!found) return found;
      flags.append(*found);
    }
  }
  if (languages.size() > 1) flags.link.emplace_back("-lstdc++");  // Fortran's compiler links.
  if (join(compiler, " ").find("gfortran") == std::string::npos) {
    std::erase_if(flags.compile,
                  [](const std::string& word) { return word.starts_with("-fallow-"); });
  }
  return flags;
}

// Signals are passed on, so that the label's folder is removed whatever ends the compiler.
Result<ExitStatus> run_compiler(const Words& command) {
  Result<os::SignalReader> signals = os::SignalReader::open({SIGCHLD, SIGINT, SIGTERM, SIGHUP});
  if (!signals) return pass_on(signals);
  const pid_t child = ::fork();  // It keeps make's descriptors, for parallel link-time work.
  if (child < 0) return fail_errno("cannot start " + command.front());
  if (child == 0) launch::become_program(command);
  int status = 0;
  os::PollSet events;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    events.watch(signals->descriptor(), POLLIN, [&signals, child] {
      const auto received = signals->next();
      if (received && received->signal != SIGCHLD) ::kill(child, received->signal);
    });
    events.wait();
  }
  return os::exit_status(status);
}

Result<ExitStatus> link_with_label(Words command, const std::vector<Library>& libraries,
                                   const Words& assembler) {
  const std::string temporary = os::own_variable("TMPDIR");
  std::string folder = (temporary.empty() ? "/tmp" : temporary) + "/rota-cc-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) return fail_errno("cannot make " + folder);
  const Result<std::string> label = make_label(libraries, assembler, folder);
  if (label) command.push_back(*label);
  Result<ExitStatus> exit = label ? run_compiler(command) : pass_on(label);
  std::uint64_t freed = 0;
  (void)os::remove_tree(folder, SIZE_MAX, freed);
  return exit;
}

Result<int> compile_line(const CompilerLine& line) {
  const Result<std::vector<SiteLibrary>> site = site_libraries();
  if (!site) return pass_on(site);
  const Result<Words> compiler = choose_compiler(line);
  if (!compiler) return pass_on(compiler);
  const std::vector<Library> known = known_libraries(*site);
  if (line.list) return list_libraries(known, {line.language(), *compiler});
  const Result<std::vector<Library>> libraries = choose_libraries(line.libraries, known);
  const Result<LibraryFlags> flags =
      libraries ? gather_flags(line, *libraries, *compiler) : pass_on(libraries);
  if (!flags) return pass_on(flags);

  const bool show_all = line.show && !line.compiles && !line.links;
  Words command = *compiler;
  add_words(command, line.words);
  if (line.compiles || show_all) add_words(command, flags->compile);
  // Or the files that follow would be read as source.
  const auto forces_language = [](const std::string& word) {
    return word.starts_with("-x") && (word.size() == 2 || word[2] == 'c' || word[2] == 'f');
  };
  if (line.links && std::ranges::any_of(line.words, forces_language))
    add_words(command, {"-x", "none"});
  if (line.links || show_all) add_words(command, flags->link);
  if (line.show) {
    print_line(client::shell_line(command));
    return 0;
  }
  if (!line.links || libraries->empty()) launch::become_program(command);
  Words assembler = *compiler;
  add_words(assembler, line.target_words);
  const Result<ExitStatus> exit = link_with_label(std::move(command), *libraries, assembler);
  if (!exit) return pass_on(exit);
  launch::exit_as(*exit);
}

}  // namespace

int cc(const Words& arguments) {
  const Result<CompilerLine> line = read_compiler_line(arguments);
  if (!line) return report(line.error(), kBadUsage);
  if (line->help) {
    print(kCcHelp);
    return 0;
  }
  if (line->words.empty() && !line->list && !line->show) {
    return report({"there is nothing to compile; write a file, as in `rota cc -Nmpich ring.c`"},
                  kBadUsage);
  }
  const Result<int> status = compile_line(*line);
  return status ? *status : report(status.error());
}

}  // namespace rota::cli::compile
