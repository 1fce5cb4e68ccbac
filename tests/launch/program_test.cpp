// Programs are made here with the C compiler, against stand-ins that have the real libraries'
// names.
#include "launch/program/program.h"

#include <doctest/doctest.h>

#include "launch/program/site_libraries.h"
#include "launch/wrapping/brief_command.h"
#include "scratch_folder.h"

namespace rota::launch {
namespace {

class Workshop {
 public:
  void shell(const std::string& line) const {
    const Ran ran = run_briefly({"sh", "-c", "cd \"$0\" && " + line, path_});
    REQUIRE_MESSAGE(ran.status == 0, ran.errors);
  }
  void library(std::string_view folder, std::string_view name, std::string_view source,
               std::string_view options = "") const {
    shell(
        compose("mkdir -p {0}; echo '{2}' | cc -w -shared -fPIC -o {0}/{1} -Wl,-soname,{1} "
                "-xc - -xnone {3}",
                folder, name, source, options));
  }
  void program(std::string_view source, std::string_view options = "") const {
    shell(compose("echo '{}' | cc -w -o program -xc - -xnone {}", source, options));
  }
  Program recognise(const std::string& word = "./program",
                    const std::vector<std::string>& environment = {}) const {
    return recognise_program(word, {path_, environment, socket()});
  }
  std::string socket() const { return path_ + "/socket"; }

 private:
  test::ScratchFolder folder_;
  std::string path_ = folder_ / ".";
};

constexpr std::string_view kCaller = "main() { MPI_Init(); }";

TEST_CASE("only a program that cannot reach an MPI is plain") {
  const Workshop shop;
  CHECK(shop.recognise("true").kind == ProgramKind::Plain);
  CHECK(shop.recognise("hostname").kind == ProgramKind::Plain);
  CHECK(shop.recognise("true", {"LD_PRELOAD=x.so"}).kind == ProgramKind::Unknown);
  for (const char* wrapper : {"env", "sh", "taskset", "nice", "timeout"}) {
    CHECK_MESSAGE(shop.recognise(wrapper).kind == ProgramKind::Unknown, wrapper);
  }
  for (const char* source : {"main() { dlopen(0, 0); }", R"(main() { getenv("PMI_FD"); })"}) {
    shop.program(source);
    CHECK_MESSAGE(shop.recognise().kind == ProgramKind::Unknown, source);
  }
}

TEST_CASE("what is not a whole program is unknown") {
  const Workshop shop;
  shop.shell("echo true >script; head -c 700 /bin/true >torn; mkfifo pipe; chmod +x *");
  for (const char* name : {"./script", "./torn", "./pipe", "./absent", "/"}) {
    CHECK_MESSAGE(shop.recognise(name).kind == ProgramKind::Unknown, name);
  }
  CHECK(shop.recognise("./absent").path.empty());
  CHECK(shop.recognise("script", {"PATH=/bin:."}).path.ends_with("/script"));
}

TEST_CASE("libraries are followed as the loader would") {
  const Workshop shop;
  shop.library("deep", "libmpi.so.12", "MPI_Init() {} I_MPI_Thing() {}");
  shop.library("lib", "libsolver.so", "solve() { MPI_Init(); }", "deep/libmpi.so.12");
  const std::string_view source = "main() { solve(); }";
  const std::string link =
      "lib/libsolver.so -Wl,-rpath-link,deep,-rpath,'$ORIGIN/lib:$ORIGIN/deep'";

  shop.program(source, link + ",--disable-new-dtags");
  shop.shell("mkdir other; ln -s ../program other/link");
  CHECK(shop.recognise("other/link").kind == ProgramKind::IntelMpi);
  CHECK(shop.recognise().library_path.ends_with("/deep/libmpi.so.12"));

  // RUNPATH serves only the file that has it.
  shop.program(source, link + ",--enable-new-dtags");
  CHECK(shop.recognise("./program", {"LD_LIBRARY_PATH=/none:deep"}).kind == ProgramKind::IntelMpi);
  CHECK(!shop.recognise().library_path.ends_with("/deep/libmpi.so.12"));

  shop.shell("rm lib/libsolver.so");
  CHECK(shop.recognise().kind == ProgramKind::Unknown);
  CHECK(shop.recognise().missing_libraries == std::vector<std::string>{"libsolver.so"});
}

TEST_CASE("an MPI that cannot be served is told from one that can") {
  const Workshop shop;
  const auto linked_with = [&shop](const char* name, const char* source) {
    shop.library(".", name, source);
    shop.program(kCaller, compose("./{} -Wl,-rpath,'$ORIGIN'", name));
    return shop.recognise();
  };
  CHECK(linked_with("libfork.so", "MPI_Init() {} MPII_Thing() {}").kind == ProgramKind::Mpich);
  CHECK(linked_with("libmpi.so.20", "MPI_Init() {} ompi_mpi_finalize() {}").library ==
        "Open MPI 2 or older");
  CHECK(linked_with("libsca.so", "MPI_Init() {}").kind == ProgramKind::OtherMpi);
  CHECK(shop.recognise().evidence == "it needs libsca.so");

  REQUIRE(publish_site_libraries(shop.socket(),
                                 {{.name = "sca", .launch = "pmix", .sonames = {"libsca.so"}}}));
  CHECK(shop.recognise().kind == ProgramKind::OpenMpi);
  CHECK(program_by_library("sca", shop.socket()).value_or(Program{}).library == "sca");
  CHECK(!program_by_library("blas", shop.socket()));
}

TEST_CASE("a library that is linked in is known by its symbols, and stripped it is in doubt") {
  const Workshop shop;
  shop.program(R"(lam_mpi_init() { puts("MPI_Init"); } MPI_Init() {} main() {})");
  CHECK(shop.recognise().kind == ProgramKind::Lam);
  shop.shell("strip program");
  CHECK(shop.recognise().kind == ProgramKind::Unknown);
}

TEST_CASE("the label wins") {
  const Workshop shop;
  const auto labelled = [&shop](std::string_view name) {
    shop.program(compose(R"(__attribute__((section(".note.rota"), aligned(4))) const struct {{
        int sizes[3]; char owner[8], name[8]; }} note = {{{{5, 8, 1}}, "Rota", "{}"}}; main() {{}})",
                         name),
                 "-s");
    return shop.recognise();
  };
  CHECK(labelled("pvm").kind == ProgramKind::Pvm);
  CHECK(labelled("scampi").kind == ProgramKind::OtherMpi);
  CHECK(shop.recognise().library == "scampi");
}

}  // namespace
}  // namespace rota::launch
