#include "check/measure/tasks.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "model/text.h"
#include "os/descriptor.h"
#include "os/machine.h"

namespace rota::check::measure {

void say(const std::string& node, const std::string& text) {
  // If the job's caller has gone, the job is about to be ended anyway.
  std::ignore = os::write_all(STDOUT_FILENO, compose("{} {}\n", node, printable(text)));
}

bool run_task(const Words& words) {
  const char* named = std::getenv("ROTA_NODE");
  const std::string node = named != nullptr ? named : os::host_name();
  const auto number = [&words](std::size_t index) {
    return std::clamp<std::uint64_t>(parse_unsigned(words[index]).value_or(1), 1, 1U << 24U);
  };
  Result<void> done;
  if (words.size() == 2 && words[0] == "memory") {
    done = memory_bandwidth(number(1) << 20U).map([&node](double speed) {
      say(node, compose("{}", speed));
    });
  } else if (words.size() > 3 && words[0] == "linpack") {
    done = solve_systems(static_cast<int>(number(1)), number(2), {words.begin() + 3, words.end()})
               .map([&node](const Solved& solved) {
                 say(node, compose("{} {} {}", solved.gigaflops, solved.residual, solved.library));
               });
  } else if (words.size() == 2 && words[0] == "links") {
    done = measure_links(node, number(1) << 20U);
  } else {
    return false;
  }
  if (!done) say(node, "error " + done.error().message);
  return true;
}

}  // namespace rota::check::measure
