# SELV_MPI: sets MPI_CPPFLAGS, MPI_LIBS and MPIEXEC.
AC_DEFUN([SELV_MPI], [
AC_ARG_VAR([MPICC], [MPI's compiler wrapper, asked for its flags if CC does not link MPI itself])
AC_ARG_VAR([MPIEXEC], [the launcher for the tests, with any options, such as "srun --mpi=pmix"])

AC_MSG_CHECKING([whether $CC links MPI by itself])
SELV_TRY_MPI
AC_MSG_RESULT([$selv_linked])
selv_mpi_summary="through $CC"
AS_IF([test $selv_linked = no], [
  AC_CHECK_PROGS([MPICC], [mpicc mpiicx mpiicc])
  AS_IF([test -z "$MPICC"],
    [AC_MSG_ERROR([MPI was not found: $CC does not link it and there is no mpicc. Load an MPI, or set CC or MPICC])])
  AC_MSG_CHECKING([for the flags of $MPICC])
  for selv_flag in `$MPICC -show 2>/dev/null || $MPICC --showme 2>/dev/null`; do
    AS_CASE([$selv_flag],
      [-I*|-D*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $selv_flag"],
      [-L*|-l*|-Wl,*|-pthread|/*.so|/*.a], [MPI_LIBS="$MPI_LIBS $selv_flag"])
  done
  AC_MSG_RESULT([$MPI_CPPFLAGS $MPI_LIBS])
  SELV_TRY_MPI
  AS_IF([test $selv_linked = no],
    [AC_MSG_FAILURE([$CC cannot link an MPI 3 program with the flags of $MPICC. Try CC=$MPICC])])
  selv_mpi_summary="with the flags of $MPICC"])
AS_CASE([$MPICC:$CC], [:*mpi*], [MPI_WRAPPER=$CC], [MPI_WRAPPER=$MPICC])
# What lets a GPU compiler build a file that has both kernels and calls of MPI. The C++ bindings would need a library.
AS_ECHO(['#include <mpi.h>']) >conftest.c
selv_mpi_folder=`$CC $CPPFLAGS $MPI_CPPFLAGS -E conftest.c 2>/dev/null | sed -n 's|^#.* "\(/.*\)/mpi\.h".*|\1|p' | sed 1q`
rm -f conftest.c
selv_mpi_for_kernels="-DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX"
AS_CASE([$selv_mpi_folder], [''|/usr/include], [], [selv_mpi_for_kernels="-I$selv_mpi_folder $selv_mpi_for_kernels"])
AC_SUBST([MPI_FOR_CXX], [$selv_mpi_for_kernels])
AC_SUBST([MPI_WRAPPER])
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])
# The launcher beside the wrapper belongs to the same MPI. Another's would start each rank alone.
AS_CASE([$MPIEXEC:$MPI_WRAPPER], [:*mpicc*], [
  selv_launcher=`AS_ECHO(["$MPI_WRAPPER"]) | sed 's/\(.*\)mpicc\([[^ ]]*\).*/\1mpiexec\2/; s/.* //'`
  AS_IF([command -v "$selv_launcher" >/dev/null 2>&1], [MPIEXEC=$selv_launcher])])
AC_CHECK_PROGS([MPIEXEC], [mpiexec mpirun srun])
])

AC_DEFUN([SELV_TRY_MPI], [
SELV_TRY_LINK([$MPI_CPPFLAGS], [$MPI_LIBS], [#include <mpi.h>],
  [MPI_Comm node; return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);])
])
