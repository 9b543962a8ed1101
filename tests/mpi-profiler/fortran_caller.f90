subroutine sum_in_fortran(total) bind(C)
  use iso_c_binding, only: c_int
  use mpi
  implicit none
  integer(c_int), intent(out) :: total
  integer :: values(25), turn, error

  values = 1
  do turn = 1, 3
    call MPI_Allreduce(MPI_IN_PLACE, values, 25, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  total = values(25)
end subroutine
