! Every kind of Fortran array, and derived types inside each other.
module shapes
  implicit none
  type cell
    integer :: id
    real :: weights(2)
  end type
  type patch
    integer :: level
    type(cell) :: corner
    real(8), allocatable :: field(:, :)
  end type
contains
  subroutine relax(shaped, sized, count)
    real :: shaped(0:, :), sized(*)
    integer :: count
    print *, count, shaped(0, 1), sized(1)
  end subroutine
  integer function bump(counter)
    integer :: counter
    counter = counter + 1
    bump = counter
  end function
end module

program arrays
  use shapes
  implicit none
  integer :: shifted(-1:1), table(2, 0:2), cube(2, 2, 2), long(2000), i
  integer, allocatable :: heap(:), missing(:)
  integer, target :: calls, row(4)
  integer, pointer :: alias, odd(:)
  character(5) :: label
  real :: grid(2, 2)
  type(patch), target :: top
  type(patch), pointer :: current
  type(cell) :: cells(2)
  shifted = [7, 8, 9]
  table = reshape([(i, i = 1, 6)], [2, 3])
  cube = reshape([(i, i = 1, 8)], [2, 2, 2])
  long = [(i, i = 1, 2000)]
  heap = [4, 5, 6]
  calls = 3
  row = [1, 2, 3, 4]
  alias => calls
  odd => row(1:4:2)
  label = "it's"
  grid = reshape([1.5, 2.5, 3.5, 4.5], [2, 2])
  top = patch(2, cell(41, [0.5, 0.25]), grid)
  current => top
  cells = [cell(1, 0), cell(2, 0)]
  call relax(grid, grid, bump(calls))
  print *, allocated(missing), top%level, table(2, 1), label
end program
