# SELV_FORTRAN_WRAPPER: chooses FC, before AC_PROG_FC.
AC_DEFUN([SELV_FORTRAN_WRAPPER], [
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--enable-fortran],
  [build the Fortran module, with an FC that links MPI @<:@default: if found@:>@])], [], [enable_fortran=check])
# The wrapper beside the C one belongs to the same MPI.
AS_IF([test -z "$FC"], [
  for selv_wrapper in $MPICC $CC; do
    AS_CASE([$selv_wrapper], [*mpicc*], [FC=`AS_ECHO(["$selv_wrapper"]) | sed 's/\(.*\)mpicc/\1mpifort/'`; break])
  done])
AS_IF([test "$enable_fortran" = no], [FC=false])
])

# SELV_FORTRAN: whether the module is built, and FORTRAN_FLAGS. It has to come before LT_INIT.
AC_DEFUN([SELV_FORTRAN], [
selv_fortran=no selv_fortran_summary="no: it was disabled"
AS_IF([test "$enable_fortran" != no], [
  AC_LANG_PUSH([Fortran])
  selv_saved_extension=$ac_ext ac_ext=F90
  AC_MSG_CHECKING([whether ${FC:-a compiler} builds Fortran 2018 with MPI])
  AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[
      use mpi
      integer :: error
      call MPI_Init(error)
      contains
      logical function dense(x)
        real :: x(..)
        dense = is_contiguous(x)
      end function]])], [selv_fortran=yes])
  AC_MSG_RESULT([$selv_fortran])
  selv_fortran_summary="no: ${FC:-no compiler} does not build Fortran 2018 with MPI; set FC"
  AS_IF([test $selv_fortran = yes], [
    selv_fortran_summary=$FC
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [      use mpi_f08])], [],
      [FORTRAN_FLAGS=-DSELV_WITHOUT_MPI_F08 selv_fortran_summary="$FC, without mpi_f08"])
    SELV_FORTRAN_MODULE
    AS_IF([test "$ac_cv_fc_compiler_gnu" = yes], [
      FORTRAN_FLAGS="$FORTRAN_FLAGS -Wall -Wextra"
      AS_IF([test "$enable_werror" = yes], [FORTRAN_FLAGS="$FORTRAN_FLAGS -std=f2018 -Werror"])])
  ], [test "$enable_fortran" = yes], [AC_MSG_FAILURE([--enable-fortran was given, but $selv_fortran_summary])])
  ac_ext=$selv_saved_extension
  AC_LANG_POP([Fortran])])
# This tells libtool to leave the language out.
AS_IF([test $selv_fortran = no], [FC=no])
AM_CONDITIONAL([WITH_FORTRAN], [test $selv_fortran = yes])
AC_SUBST([FORTRAN_FLAGS])
])

# SELV_FORTRAN_MODULE: FORTRAN_MODULE is the file that FC writes for the module. Cray's has its name in capitals.
AC_DEFUN([SELV_FORTRAN_MODULE], [
AC_MSG_CHECKING([for the name of a module's file])
mkdir conftest.dir && cd conftest.dir
AC_COMPILE_IFELSE([[
      module selvage
      end module]])
FORTRAN_MODULE=`ls | grep -i '^selvage\.mod$'`
cd .. && rm -rf conftest.dir
AC_MSG_RESULT([$FORTRAN_MODULE])
AS_IF([test -z "$FORTRAN_MODULE"],
  [AC_MSG_FAILURE([$FC $FCFLAGS writes no selvage.mod into the current folder: change FCFLAGS, or give --disable-fortran])])
AC_SUBST([FORTRAN_MODULE])
])

# SELV_FORTRAN_LIBTOOL: corrects what LT_INIT has found out about FC.
AC_DEFUN([SELV_FORTRAN_LIBTOOL], [
# libtool misreads the "-l gfortran" of some MPI wrappers, which add their libraries themselves.
postdeps_FC=
# It knows neither Cray Fortran, nvfortran nor flang, which all take the usual options.
: "${lt_prog_compiler_wl_FC:=-Wl,}" "${lt_prog_compiler_pic_FC:= -fPIC}"
])
