// rota-courier: started by an agent, to carry a job's output to the host that submitted it.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <vector>

#include "node/courier.h"
#include "os/descriptor.h"

int main(int argc, char** argv) {
  using namespace rota::node;
  std::vector<std::string> words{argv + 1, argv + argc};
  if (::fcntl(kAgentDescriptor, F_GETFD) < 0 || ::chdir("/") != 0) words.clear();
  for (const int signal : {SIGPIPE, SIGXFSZ}) (void)std::signal(signal, SIG_IGN);
  if (words.size() == 4 && words[0] == "receive") {
    receive_bundle(words[1], words[2], words[3]);
    return 0;
  }
  for (const Round round : {Round::Interim, Round::Last, Round::Discard}) {
    if (words.size() != 2 || words[0] != round_name(round)) continue;
    send_bundle({words[1]}, round);
    return 0;
  }
  (void)rota::os::write_all(STDERR_FILENO, "rota-courier: only the agent starts this program\n");
  return 2;
}
