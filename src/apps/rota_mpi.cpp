// rota-mpi: started by a supervisor when a task calls by PMI or PMIx, to answer it.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "launch/mpi/notes.h"
#include "launch/pmix/service.h"
#include "os/descriptor.h"
#include "os/processes.h"

int main() {
  using namespace rota;
  if (::fcntl(launch::mpi::kLine, F_GETFD) < 0) {
    (void)os::write_all(STDERR_FILENO, "rota-mpi: only a job's supervisor starts this program\n");
    return 2;
  }
  // Signals to the whole job are meant for its ranks, which need this program until they end.
  sigset_t blocked;
  ::sigfillset(&blocked);
  for (const int signal : {SIGALRM, SIGABRT, SIGSEGV}) ::sigdelset(&blocked, signal);
  ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
  os::raise_open_file_limit();
  const Result<void> served = launch::mpi::serve_ranks();
  if (!served) (void)os::write_all(STDERR_FILENO, served.error().message);
  ::_exit(served ? 0 : 1);  // libpmix leaves memory behind, which a sanitizer would report.
}
