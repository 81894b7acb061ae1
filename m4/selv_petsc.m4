# SELV_PETSC: the PETSc baseline of bench/halo. The library itself never uses PETSc.
AC_DEFUN([SELV_PETSC], [
AC_ARG_WITH([petsc], [AS_HELP_STRING([--with-petsc], [time PETSc too in bench/halo; found by pkg-config])],
  [], [with_petsc=no])
AS_IF([test "$with_petsc" != no], [
  PETSC_CPPFLAGS=`pkg-config --cflags PETSc 2>/dev/null`
  PETSC_LIBS=`pkg-config --libs PETSc 2>/dev/null`
  AC_MSG_CHECKING([for PETSc])
  SELV_TRY_LINK([$PETSC_CPPFLAGS $MPI_CPPFLAGS], [$PETSC_LIBS $MPI_LIBS], [#include <petscdmda.h>],
    [return PetscFinalize();])
  AC_MSG_RESULT([$selv_linked])
  AS_IF([test $selv_linked = no], [AC_MSG_FAILURE([--with-petsc was given, but pkg-config finds no PETSc that links])])])
AM_CONDITIONAL([WITH_PETSC], [test "$with_petsc" != no])
AC_SUBST([PETSC_CPPFLAGS])
AC_SUBST([PETSC_LIBS])
])
