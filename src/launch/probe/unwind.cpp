#include "launch/probe/unwind.h"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <memory>

#include "model/compose.h"

namespace rota::launch::probe {
namespace {

constexpr std::size_t kMostFrames = 100;
constexpr std::size_t kLongestName = 300;

std::string last_part(std::string_view path) {
  return std::string{path.substr(path.rfind('/') + 1)};
}

std::string function_name(const char* symbol) {
  std::string name = symbol != nullptr ? symbol : "";
  name.erase(std::min(name.find('@'), name.size()));
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> plain{
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
    if (plain) name = plain.get();
  }
  return name.substr(0, kLongestName);
}

std::string file_of(Dwfl_Module* module, Dwarf_Addr& start) {
  const std::string_view file =
      dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
  return file.starts_with("[vdso") ? "vdso" : last_part(file);
}

// Addresses differ from rank to rank, so none is kept.
StackFrame describe_frame(Dwfl* session, Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(session, address);
  if (module == nullptr) return {.place = "no file"};
  StackFrame frame{.function = function_name(dwfl_module_addrname(module, address))};
  Dwarf_Addr start = 0;
  frame.place = file_of(module, start);
  int number = 0;
  Dwfl_Line* line = dwfl_module_getsrc(module, address);
  const char* source = dwfl_lineinfo(line, nullptr, &number, nullptr, nullptr, nullptr);
  if (source != nullptr && number > 0 && !passes_messages(frame.place)) {
    frame.place = compose("{}:{}", last_part(source), number);
  } else if (frame.function.empty()) {
    frame.place += compose("+{:#x}", address - start);
  }
  if (frame.function.starts_with("PMPI_")) frame.function.erase(0, 1);
  return frame;
}

int add_frame(Dwfl_Frame* frame, void* result) {
  auto& unwound = *static_cast<Unwound*>(result);
  std::vector<StackFrame>& frames = unwound.trace.frames;
  Dwarf_Addr address = 0;
  bool interrupted = false;
  if (!dwfl_frame_pc(frame, &address, &interrupted)) return DWARF_CB_ABORT;
  if (interrupted) unwound.handler_frames = frames.size();
  // A return address lies after its call, perhaps on the next line.
  frames.push_back(describe_frame(dwfl_thread_dwfl(dwfl_frame_thread(frame)),
                                  interrupted ? address : address - 1));
  if (passes_messages(frames.back().place)) unwound.library_frames = frames.size() - 1;
  const bool enough = frames.size() == kMostFrames || frames.back().function == "main";
  return enough ? DWARF_CB_ABORT : DWARF_CB_OK;
}

}  // namespace

bool passes_messages(std::string_view name) {
  const bool is_library = name.find(".so") != std::string_view::npos;
  return is_library && (name.starts_with("libmpi") || name.starts_with("liblam.") ||
                        name.starts_with("libpvm3.") || name.starts_with("librota-traffic."));
}

Unwound unwind(pid_t process, pid_t thread) {
  static constexpr Dwfl_Callbacks kFinders{.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = dwfl_standard_find_debuginfo};
  Unwound unwound;
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> session{dwfl_begin(&kFinders), dwfl_end};
  if (session && dwfl_linux_proc_report(session.get(), thread) == 0 &&
      dwfl_report_end(session.get(), nullptr, nullptr) == 0 &&
      dwfl_linux_proc_attach(session.get(), process, true) == 0) {
    dwfl_getthread_frames(session.get(), thread, add_frame, &unwound);
  }
  if (unwound.trace.frames.empty()) {
    const char* reason = dwfl_errmsg(0);
    unwound.trace.failure = reason != nullptr ? reason : "its memory cannot be read";
  }
  return unwound;
}

}  // namespace rota::launch::probe
