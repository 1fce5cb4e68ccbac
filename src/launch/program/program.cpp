#include "launch/program/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "launch/program/loader.h"
#include "launch/program/site_libraries.h"
#include "launch/program/symbol_clues.h"
#include "model/text.h"

namespace rota::launch {
namespace {

using Libraries = std::vector<SiteLibrary>;

// A larger program is not searched for the names of start-up protocols, and so is never Plain.
constexpr std::uint64_t kMostSearchedBytes = std::uint64_t{4} << 20U;

struct BuiltInLibrary {
  std::string_view name;
  std::string_view title;
  ProgramKind kind;
  std::string_view launch;  // The value of a site's `launch` that means the same.
};

constexpr auto kBuiltInLibraries = std::to_array<BuiltInLibrary>({
    {"openmpi", "Open MPI", ProgramKind::OpenMpi, "pmix"},
    {"mpich", "MPICH", ProgramKind::Mpich, "pmi"},
    {"intelmpi", "Intel MPI", ProgramKind::IntelMpi, "pmi"},
    {"lam", "LAM", ProgramKind::Lam, "lam"},
    {"pvm", "PVM", ProgramKind::Pvm, "pvm"},
});

Program of_kind(ProgramKind kind, std::string evidence) {
  const auto* known = std::ranges::find(kBuiltInLibraries, kind, &BuiltInLibrary::kind);
  return {
      .kind = kind,
      .library = std::string{known != kBuiltInLibraries.end() ? known->title : "an unknown MPI"},
      .evidence = std::move(evidence)};
}

std::optional<Program> of_library(std::string_view name, const Libraries& libraries) {
  const auto own = std::ranges::find(libraries, name, &SiteLibrary::name);
  if (own != libraries.end() && !own->launcher.empty()) {
    return Program{
        .kind = ProgramKind::OwnLauncher, .library = own->name, .launcher = own->launcher};
  }
  const bool says_how = own != libraries.end() && !own->launch.empty();
  for (const BuiltInLibrary& known : kBuiltInLibraries) {
    if (says_how ? known.launch != own->launch : known.name != name) continue;
    return Program{.kind = known.kind, .library = std::string{says_how ? name : known.title}};
  }
  return std::nullopt;
}

std::optional<std::string_view> value_in(const std::vector<std::string>& environment,
                                         std::string_view name) {
  for (const std::string_view entry : environment) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
      return entry.substr(name.size() + 1);
    }
  }
  return std::nullopt;
}

std::optional<ProgramKind> kind_by_soname(std::string_view name) {
  if (name == "libmpi.so.40") return ProgramKind::OpenMpi;
  if (name == "libmpi.so.12" || name == "libmpich.so.12") return ProgramKind::Mpich;
  if (name.starts_with("liblam.so.")) return ProgramKind::Lam;
  return std::nullopt;
}

// The evidence about one program, read as it is asked for.
class Inquiry {
 public:
  Inquiry(const LoadedObjects& loaded, const Libraries& libraries)
      : loaded_(loaded), libraries_(libraries), clues_(loaded.objects.size()) {}

  Program conclude() {
    const std::string label = find_label();
    std::optional<Program> program = of_library(label, libraries_);
    const std::string labelled = "rota cc labelled it " + in_quotes(label);
    if (program) {
      program->evidence = labelled;
      program->library_path = by_soname().value_or(Program{}).library_path;
      return *program;
    }
    program = by_soname();
    if (!program) program = by_symbols();
    if (!label.empty() && (!program || program->kind == ProgramKind::OtherMpi)) {
      return {.kind = ProgramKind::OtherMpi, .library = printable(label), .evidence = labelled};
    }
    if (program) return *program;
    return {.kind = is_plain() ? ProgramKind::Plain : ProgramKind::Unknown};
  }

 private:
  const SymbolClues& clues(std::size_t index) {
    std::optional<SymbolClues>& known = clues_[index];
    if (!known) known = read_symbol_clues(loaded_.objects[index].file, index == 0);
    return *known;
  }

  std::string find_label() const {
    for (const LoadedObject& object : loaded_.objects) {
      if (std::string label = object.file.label(); !label.empty()) return label;
    }
    return {};
  }

  bool calls_mpi() {
    for (std::size_t index = 0; index < clues_.size(); ++index) {
      if (clues(index).calls_mpi && !clues(index).holds) return true;
    }
    return false;
  }

  // `index` is empty for a library that was not found.
  std::optional<Program> of_soname(const std::string& name, std::optional<std::size_t> index) {
    const std::string evidence = "it needs " + printable(name);
    for (const SiteLibrary& library : libraries_) {
      if (std::ranges::find(library.sonames, name) == library.sonames.end()) continue;
      std::optional<Program> program = of_library(library.name, libraries_);
      if (program) program->evidence = evidence;
      return program;
    }
    const std::optional<ProgramKind> kind = kind_by_soname(name);
    if (!kind) return std::nullopt;
    if (kind == ProgramKind::Lam && index && !calls_mpi()) return Program{};  // One of LAM's tools.
    if (!index || name != "libmpi.so.12") return of_kind(*kind, evidence);
    const ProgramKind inside = clues(*index).holds.value_or(*kind);
    const bool told = inside == ProgramKind::OpenMpi || inside == ProgramKind::IntelMpi;
    return of_kind(told ? inside : *kind, evidence);
  }

  // Before version 3, whose library is libmpi.so.40, Open MPI speaks no PMIx that is still served.
  static void mind_old_open_mpi(Program& program, std::string_view soname) {
    constexpr std::string_view kStem = "libmpi.so.";
    if (program.kind != ProgramKind::OpenMpi || !soname.starts_with(kStem)) return;
    if (parse_unsigned(soname.substr(kStem.size())).value_or(40) >= 40) return;
    program.kind = ProgramKind::OtherMpi;
    program.library = "Open MPI 2 or older";
  }

  std::optional<Program> by_soname() {
    for (std::size_t index = 1; index < clues_.size(); ++index) {
      const LoadedObject& object = loaded_.objects[index];
      std::optional<Program> program = of_soname(object.name, index);
      if (!program) continue;
      program->library_path = object.path;
      mind_old_open_mpi(*program, object.name);
      return program;
    }
    for (const std::string& name : loaded_.missing) {
      if (std::optional<Program> program = of_soname(name, std::nullopt)) return program;
    }
    return std::nullopt;
  }

  std::optional<Program> by_symbols() {
    // A tool may wrap MPI_Init, and a program that has both MPI and PVM starts as MPI.
    const auto weight = [](ProgramKind kind) {
      if (kind == ProgramKind::Pvm) return 0;
      return kind == ProgramKind::OtherMpi ? 1 : 2;
    };
    std::optional<Program> best;
    for (std::size_t index = 0; index < clues_.size(); ++index) {
      const SymbolClues& found = clues(index);
      if (!found.holds || (best && weight(best->kind) >= weight(*found.holds))) continue;
      const LoadedObject& object = loaded_.objects[index];
      best = of_kind(*found.holds, index == 0 ? "it holds " + printable(found.symbol)
                                              : "it needs " + printable(object.name));
      if (index > 0) best->library_path = object.path;
      mind_old_open_mpi(*best, object.name);
    }
    // What is missing may be the real thing.
    if (best && best->kind == ProgramKind::OtherMpi && !loaded_.missing.empty())
      return std::nullopt;
    return best;
  }

  bool is_plain() {
    if (!loaded_.complete || !loaded_.missing.empty()) return false;
    for (std::size_t index = 0; index < clues_.size(); ++index) {
      const SymbolClues& found = clues(index);
      if (!found.readable || found.calls_mpi || found.reaches_out) return false;
    }
    // A stripped file may hold a library, or speak a protocol by itself.
    return std::ranges::all_of(loaded_.objects, [](const LoadedObject& object) {
      if (object.file.size() > kMostSearchedBytes) return false;
      const std::optional<std::string> bytes = object.file.read(0, object.file.size());
      const auto has = [&bytes](std::string_view word) {
        return ::memmem(bytes->data(), bytes->size(), word.data(), word.size()) != nullptr;
      };
      return bytes && !has("MPI_") && !has("PMI_") && !has("PMIX_") && !has("PVM_");
    });
  }

  const LoadedObjects& loaded_;
  const Libraries& libraries_;
  std::vector<std::optional<SymbolClues>> clues_;
};

}  // namespace

std::string find_executable(const std::string& word, const ProgramPlace& place) {
  const auto usable = [&place](std::string path) {
    if (!path.starts_with('/')) path = compose("{}/{}", place.directory, path);
    struct stat status {};
    const bool found = ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
                       ::access(path.c_str(), X_OK) == 0;
    return found ? path : "";
  };
  if (word.find('/') != std::string::npos) return usable(word);
  const std::string_view folders = value_in(place.environment, "PATH").value_or("/bin:/usr/bin");
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = usable(folder.empty() ? word : compose("{}/{}", folder, word));
    if (!path.empty()) return path;
  }
  return {};
}

Program recognise_program(const std::string& word, const ProgramPlace& place) {
  const std::string path = find_executable(word, place);
  std::optional<ElfFile> file = ElfFile::open(path);
  if (!file) return {.path = path};
  LoadedObjects loaded = follow_dependencies(
      path, std::move(*file), value_in(place.environment, "LD_LIBRARY_PATH").value_or(""),
      place.directory);
  const Libraries libraries = read_site_libraries(place.agent_socket);
  Program program = Inquiry{loaded, libraries}.conclude();
  if (program.kind == ProgramKind::Plain &&
      !value_in(place.environment, "LD_PRELOAD").value_or("").empty()) {
    program.kind = ProgramKind::Unknown;
  }
  program.path = path;
  if (loaded.complete) program.missing_libraries = std::move(loaded.missing);
  return program;
}

std::optional<Program> program_by_library(std::string_view name, const std::string& agent_socket) {
  std::optional<Program> program = of_library(name, read_site_libraries(agent_socket));
  if (program) program->evidence = compose("-N{} says so", name);
  return program;
}

}  // namespace rota::launch
