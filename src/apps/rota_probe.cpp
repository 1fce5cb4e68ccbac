// rota-probe debug|profile|debug,profile COMMAND...: wraps each rank for `rota run`.
#include "launch/probe/probe.h"
#include "launch/wrapping/wrapper.h"
#include "os/environment.h"

int main(int count, char** words) {
  namespace launch = rota::launch;
  if (count < 3) return launch::tell_failure({"rota-probe is a part of rota; run rota --help"});
  const std::string_view modes = words[1];
  const auto exit = launch::probe::run_probed({.debug = modes.starts_with("debug"),
                                               .profile = modes.ends_with("profile"),
                                               .command = {words + 2, words + count}});
  if (exit) launch::exit_as(*exit);
  return launch::tell_failure(
      {rota::compose("{}: {}", rota::os::own_variable("ROTA_NODE"), exit.error().message)});
}
