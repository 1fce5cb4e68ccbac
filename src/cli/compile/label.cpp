#include "cli/compile/label.h"

#include "launch/program/elf_file.h"
#include "launch/wrapping/brief_command.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::cli::compile {
namespace {

std::string label_source(const std::vector<Library>& libraries) {
  // Without the first lines, one object would cost the program its guarded stack and branches.
  std::string source =
      "#ifdef __CET__\n#include <cet.h>\n#endif\n"
      ".file \"rota-label\"\n"
      ".section .note.GNU-stack,\"\",%progbits\n"
      ".section .note.rota,\"a\",%note\n.balign 4\n";
  for (const Library& library : libraries) {
    const auto type =
        library.communicates ? launch::LabelType::Communication : launch::LabelType::Other;
    source += compose(".long {}, {}, {}\n.asciz \"{}\"\n.balign 4\n.asciz \"{}\"\n.balign 4\n",
                      launch::kLabelOwner.size() + 1, library.name.size() + 1,
                      static_cast<int>(type), launch::kLabelOwner, library.name);
  }
  return source;
}

}  // namespace

Result<std::string> make_label(const std::vector<Library>& libraries,
                               const std::vector<std::string>& compiler,
                               const std::string& folder) {
  const std::string source = folder + "/label.S";
  std::string object = folder + "/label.o";
  if (auto written = os::write_file(source, label_source(libraries)); !written) {
    return pass_on(written);
  }
  std::string complaint;
  // Not every compiler takes assembly.
  for (std::vector<std::string> command : {compiler, {"cc"}}) {
    command.insert(command.end(), {"-c", source, "-o", object});
    const launch::Ran assembled = launch::run_briefly(command);
    if (assembled.status == 0) return object;
    if (complaint.empty()) complaint = trim(assembled.errors);
  }
  return fail("cannot assemble the program's label: {}", complaint);
}

}  // namespace rota::cli::compile
