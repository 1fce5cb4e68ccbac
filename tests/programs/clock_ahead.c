/* Preloaded, it sets a program's wall clock an hour ahead, or by the seconds that the file named by
 * CLOCK_AHEAD_FILE holds at the time. libfaketime cannot be used for that with jemalloc, since each
 * calls the other while it starts.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long seconds_ahead(void) {
  const char *path = getenv("CLOCK_AHEAD_FILE");
  if (path == NULL) return 3600;
  const int earlier_error = errno;
  char text[32] = "";
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0 || read(file, text, sizeof text - 1) < 0) abort();
  close(file);
  errno = earlier_error;
  return atol(text);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
  const int status = (int)syscall(SYS_clock_gettime, clock, now);
  if (status == 0 && clock == CLOCK_REALTIME) now->tv_sec += seconds_ahead();
  return status;
}
