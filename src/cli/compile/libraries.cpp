#include "cli/compile/libraries.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "launch/wrapping/brief_command.h"
#include "model/text.h"
#include "os/environment.h"

namespace rota::cli::compile {
namespace {

using Found = std::optional<LibraryFlags>;

struct Mpi {
  std::string_view name;
  std::string_view mark;  // In its mpi.h. MPICH's is also in Intel's, so the order matters.
  std::string_view show;
  std::array<std::string_view, 3> packages;  // For pkg-config, by language.
};

constexpr auto kMpis = std::to_array<Mpi>({
    {"openmpi", "define OPEN_MPI", "-showme", {"ompi-c", "ompi-cxx", "ompi-fort"}},
    {"lam", "define LAM_MPI", "-showme", {}},
    {"intelmpi", "define I_MPI_VERSION", "-show", {"impi"}},
    {"mpich", "define MPICH_VERSION", "-show", {"mpich"}},
});

// Every MPI calls its wrapper mpicc, so only the header says whose it is.
bool belongs_to(const Mpi& mpi, const LibraryFlags& flags) {
  const std::string header = flags.header_text("mpi.h");
  const auto* owner = std::ranges::find_if(
      kMpis, [&header](const Mpi& one) { return header.find(one.mark) != std::string::npos; });
  return owner == &mpi;
}

Found ask_wrapper(const std::string& wrapper, const Mpi& mpi) {
  if (::access(wrapper.c_str(), X_OK) != 0) return std::nullopt;
  const launch::Ran answer = launch::run_briefly({wrapper, std::string{mpi.show}});
  if (answer.status != 0) return std::nullopt;
  // Its first word is a compiler, which sort_flags() leaves out.
  return sort_flags(answer.output);
}

// `suffix` is Debian's way to have several in one folder: mpicc.mpich.
Found from_wrappers(const Mpi& mpi, const std::string& folder, const std::string& suffix,
                    Language language) {
  const auto ask = [&](std::string_view name) {
    return ask_wrapper(compose("{}/{}{}", folder, name, suffix), mpi);
  };
  Found for_c = ask("mpicc");
  if (!for_c || !belongs_to(mpi, *for_c)) return std::nullopt;
  if (language == Language::C) return for_c;
  const std::array names = language == Language::Cxx ? std::array{"mpicxx", "mpic++", "mpiCC"}
                                                     : std::array{"mpifort", "mpif90", "mpif77"};
  for (const char* name : names) {
    if (Found flags = ask(name)) return flags;
  }
  return std::nullopt;
}

Found from_intel_folder(const Mpi& mpi, const std::string& root, Language language) {
  if (root.empty()) return std::nullopt;
  if (Found flags = from_wrappers(mpi, root + "/bin", "", language)) return flags;
  LibraryFlags flags{{compose("-I{}/include", root)}};
  if (!belongs_to(mpi, flags)) return std::nullopt;
  for (const std::string& folder : {root + "/lib/release", root + "/lib"}) {
    flags.link.insert(flags.link.end(), {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder});
  }
  if (language != Language::C) {
    flags.link.emplace_back(language == Language::Cxx ? "-lmpicxx" : "-lmpifort");
  }
  flags.link.emplace_back("-lmpi");
  return flags;
}

Found find_mpi(std::string_view name, const LibraryQuery& query) {
  const Mpi& mpi = *std::ranges::find(kMpis, name, &Mpi::name);
  // Red Hat keeps each in a folder that only its module puts on PATH.
  const std::string folders = compose("{}:/usr/lib64/{}/bin", os::own_variable("PATH"), name);
  for (const char* variable : {"I_MPI_ROOT", "CONDA_PREFIX"}) {
    const std::string root = name == "intelmpi" ? os::own_variable(variable) : "";
    if (Found flags = from_intel_folder(mpi, root, query.language)) return flags;
  }
  for (const std::string_view folder : split(folders, ':')) {
    for (const std::string& suffix : {compose(".{}", name), std::string{}}) {
      if (Found flags = from_wrappers(mpi, std::string{folder}, suffix, query.language))
        return flags;
    }
  }
  const std::string_view package = mpi.packages.at(static_cast<std::size_t>(query.language));
  return package.empty() ? std::nullopt : ask_pkg_config(std::string{package}, query.is_static);
}

bool compiler_finds(const LibraryQuery& query, std::string_view library) {
  return std::ranges::any_of(std::array{"so", "a"}, [&](const char* suffix) {
    std::vector<std::string> command = query.compiler;
    command.push_back(compose("-print-file-name=lib{}.{}", library, suffix));
    return launch::run_briefly(command).output.starts_with('/');
  });
}

Found find_pvm(std::string_view /*name*/, const LibraryQuery& query) {
  const std::string root = os::own_variable("PVM_ROOT");
  const std::string architecture = os::own_variable("PVM_ARCH");
  LibraryFlags flags{
      {compose("-I{}/include", root)},
      {compose("-L{}/lib/{}", root, architecture.empty() ? "LINUX64" : architecture)}};
  if (root.empty() || flags.header_text("pvm3.h").empty()) {
    if (!compiler_finds(query, "pvm3")) return std::nullopt;
    flags = {{"-I/usr/include"}};  // gfortran does not look there for fpvm3.h.
    if (query.language != Language::Fortran) flags = {};
  }
  if (query.language == Language::Fortran) flags.link.emplace_back("-lfpvm3");
  flags.link.insert(flags.link.end(), {"-lgpvm3", "-lpvm3"});
  return flags;
}

Found find_numerical(std::string_view name, const LibraryQuery& query) {
  for (const std::string_view package : {name, {"openblas"}, {"flexiblas"}}) {
    if (Found flags = ask_pkg_config(std::string{package}, query.is_static)) return flags;
  }
  if (!compiler_finds(query, name)) return std::nullopt;
  return LibraryFlags{.link = {compose("-l{}", name)}};
}

struct BuiltIn {
  std::string_view name;
  std::string_view description;
  Found (*find)(std::string_view, const LibraryQuery&);
  std::string_view cure;
};

constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {"openmpi", "Open MPI", find_mpi, "install libopenmpi-dev, or put its mpicc on PATH"},
    {"mpich", "MPICH", find_mpi, "install libmpich-dev, or put its mpicc on PATH"},
    {"intelmpi", "Intel MPI", find_mpi, "set I_MPI_ROOT to the folder that has its include/mpi.h"},
    {"lam", "LAM/MPI", find_mpi, "install lam4-dev, or put its mpicc on PATH"},
    {"pvm", "PVM", find_pvm, "install pvm-dev, or set PVM_ROOT"},
    {"lapack", "LAPACK", find_numerical, "install liblapack-dev, or set PKG_CONFIG_PATH"},
    {"blas", "BLAS", find_numerical, "install libblas-dev, or set PKG_CONFIG_PATH"},
});

Result<LibraryFlags> site_flags(const SiteLibrary& site, const LibraryQuery& query) {
  LibraryFlags flags;
  if (query.language == Language::Cxx) flags.link = site.link_cxx;
  if (query.language == Language::Fortran) flags.link = site.link_fortran;
  if (!site.pkg_config.empty()) {
    const Found package = ask_pkg_config(site.pkg_config, query.is_static);
    if (!package) {
      return fail("-N{}: pkg-config finds no {}; load its module, or set PKG_CONFIG_PATH",
                  site.name, in_quotes(site.pkg_config));
    }
    flags.append(*package);
  }
  flags.append({site.compile, site.link});
  return flags;
}

}  // namespace

std::vector<Library> known_libraries(const std::vector<SiteLibrary>& site) {
  std::vector<Library> libraries;
  libraries.reserve(kBuiltIns.size() + site.size());
  for (const BuiltIn& known : kBuiltIns) {
    libraries.push_back(
        {std::string{known.name}, std::string{known.description}, known.find != find_numerical});
  }
  for (const SiteLibrary& own : site) {
    auto library = std::ranges::find(libraries, own.name, &Library::name);
    if (library == libraries.end()) library = libraries.insert(library, {own.name});
    if (!own.description.empty()) library->description = own.description;
    library->communicates |= !own.launch.empty() || !own.launcher.empty();
    const bool only_about_launch =
        own.pkg_config.empty() && own.compile.empty() && own.link.empty();
    const bool built_in = library - libraries.begin() < std::ssize(kBuiltIns);
    if (!built_in || !only_about_launch) library->site = own;
  }
  return libraries;
}

Result<LibraryFlags> find_library(const Library& library, const LibraryQuery& query) {
  if (library.site) return site_flags(*library.site, query);
  const BuiltIn& known = *std::ranges::find(kBuiltIns, library.name, &BuiltIn::name);
  if (Found flags = known.find(known.name, query)) return *flags;
  constexpr std::array kLanguages{"C", "C++", "Fortran"};
  return fail(ErrorKind::NotFound, "-N{}: this host has no {} for {}; {}", known.name,
              known.description, kLanguages.at(static_cast<std::size_t>(query.language)),
              known.cure);
}

}  // namespace rota::cli::compile
