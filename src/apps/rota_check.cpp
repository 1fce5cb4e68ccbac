// rota-check: what `rota check` runs on the hosts, to find facts and to measure.
#include <unistd.h>

#include "check/measure/tasks.h"
#include "model/codec.h"
#include "os/descriptor.h"

int main(int argc, char** argv) {
  namespace check = rota::check;
  const check::Words words{argv + 1, argv + argc};
  if (words == check::Words{"facts"}) {
    const auto facts = rota::os::read_all(STDIN_FILENO)
                           .and_then(rota::codec::decode<check::Question>)
                           .and_then(check::answer);
    return rota::os::write_all(STDOUT_FILENO, check::encode_answer(facts)) ? 0 : 1;
  }
  if (check::measure::run_task(words)) return 0;
  std::ignore = rota::os::write_all(STDERR_FILENO, "rota-check is run by `rota check`; use that\n");
  return 2;
}
