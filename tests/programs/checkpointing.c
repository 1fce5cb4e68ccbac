// checkpointing STATE STEPS: iterates a generator STEPS times, a millisecond apart, and prints the
// result. On USR1 it saves where it is in STATE and exits; it resumes from there.
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t must_save;

static void on_signal(int number) { must_save = number; }

int main(int count, char** words) {
  if (count != 3) return 2;
  signal(SIGUSR1, on_signal);
  uint64_t state[2] = {0, 1};  // The step and the value.
  FILE* saved = fopen(words[1], "rb");
  if (saved != NULL && fread(state, sizeof state, 1, saved) != 1) return 1;
  printf("from step %" PRIu64 "\n", state[0]);
  fflush(stdout);
  const uint64_t steps = strtoull(words[2], NULL, 10);
  for (; state[0] < steps && !must_save; ++state[0]) {
    state[1] = state[1] * 6364136223846793005U + state[0];
    if (getenv("UNHURRIED") != NULL) usleep(1000);
  }
  if (state[0] == steps) return printf("answer %" PRIu64 "\n", state[1]) < 0;
  // Long enough for a shell that died of the signal to have been noticed.
  usleep(200000);
  puts("saving");
  fflush(stdout);
  saved = fopen(words[1], "wb");
  return saved == NULL || fwrite(state, sizeof state, 1, saved) != 1 || fclose(saved) != 0;
}
