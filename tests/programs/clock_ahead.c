/* Preloaded, it sets a program's wall clock an hour ahead. libfaketime cannot be used for that with
 * jemalloc, since each calls the other while it starts.
 */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now) {
  const int status = (int)syscall(SYS_clock_gettime, clock, now);
  if (status == 0 && clock == CLOCK_REALTIME) now->tv_sec += 3600;
  return status;
}
