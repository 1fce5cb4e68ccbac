// The least that an MPI program does. Rank 0 prints how many ranks took part in a sum.
#include <mpi.h>
#include <stdio.h>

int main(int count, char** words) {
  int rank = 0;
  int one = 1;
  int ranks = 0;
  MPI_Init(&count, &words);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Reduce(&one, &ranks, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d\n", ranks);
  return MPI_Finalize();
}
