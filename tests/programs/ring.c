/* Passes a token round all ranks and sums the ranks' numbers, counted from one. Each rank prints
 *     rank R of SIZE on HOST: token T, sum S, L here
 * where T is SIZE, S is SIZE * (SIZE + 1) / 2, and L ranks share its memory.
 *
 * usage: ring [abort|exit|crash|leave|wait RANK]
 * That rank first calls MPI_Abort with 7, exits with 3, crashes, exits with 0, or sleeps for ever.
 * With RING_PAUSE set, each rank writes to every other and then falls silent before MPI_Finalize;
 * see environment() in mpis.py.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void misbehave(const char *how) {
  if (strcmp(how, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
  if (strcmp(how, "exit") == 0) _exit(3);
  if (strcmp(how, "leave") == 0) _exit(0);
  if (strcmp(how, "crash") == 0) raise(SIGSEGV);
  puts("waiting");
  fflush(stdout);
  for (;;) pause();
}

static int pass_token(int rank, int size) {
  int token = 0;
  MPI_Status status;
  if (rank > 0) MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, &status);
  ++token;
  if (size > 1) MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
  if (size > 1 && rank == 0) MPI_Recv(&token, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, &status);
  MPI_Bcast(&token, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return token;
}

/* 0 where the MPI is too old to say. */
static int count_neighbours(void) {
  int count = 0;
#if MPI_VERSION >= 3
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &count);
  MPI_Comm_free(&node);
#endif
  return count;
}

int main(int argc, char **argv) {
  int rank, size, number, token, sum = 0;
  char host[256] = "";
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc == 3 && atoi(argv[2]) == rank) misbehave(argv[1]);
  token = pass_token(rank, size);
  number = rank + 1;
  MPI_Allreduce(&number, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  gethostname(host, sizeof host - 1);
  printf("rank %d of %d on %s: token %d, sum %d, %d here\n", rank, size, host, token, sum,
         count_neighbours());
  fflush(stdout);
  if (getenv("RING_PAUSE") != NULL) {
    int *numbers = calloc(2 * size, sizeof(int));
    MPI_Alltoall(numbers, 1, MPI_INT, numbers + size, 1, MPI_INT, MPI_COMM_WORLD);
    free(numbers);
    usleep(300000);
  }
  MPI_Finalize();
  return 0;
}
