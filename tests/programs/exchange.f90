! Rank 0 sends rank 1 three messages of 800 bytes. Then all add up their numbers, counted from one.
program exchange
  implicit none
  include 'mpif.h'
  integer :: rank, size, total, round, error, status(MPI_STATUS_SIZE)
  double precision :: values(100) = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, size, error)
  do round = 1, 3
    if (rank == 0) call MPI_Send(values, 100, MPI_DOUBLE_PRECISION, 1, 0, MPI_COMM_WORLD, error)
    if (rank == 1) then
      call MPI_Recv(values, 100, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, status, error)
    end if
  end do
  call MPI_Allreduce(rank + 1, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (rank == 0) print '(i0, a, i0)', size, ' ranks, sum ', total
  call MPI_Finalize(error)
end program
