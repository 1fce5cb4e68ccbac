// rota-supervisor: started by the agent. Each running job has its own on each of its nodes.
#include <fcntl.h>
#include <unistd.h>

#include "node/supervisor.h"
#include "node/supervisor_messages.h"
#include "os/descriptor.h"

namespace {

int complain(const std::string& message, int status) {
  (void)rota::os::write_all(STDERR_FILENO, "rota-supervisor: " + message + "\n");
  return status;
}

}  // namespace

// The one argument is its seat in the spool, which also tells people and `rota down` whose process
// this is.
int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] != '/' || ::fcntl(rota::node::kListenerDescriptor, F_GETFD) < 0) {
    return complain("only the agent starts this program; to run a job, use `rota submit`", 2);
  }
  const rota::Result<void> result = rota::node::supervise({argv[1]});
  return result ? 0 : complain(result.error().message, 1);
}
