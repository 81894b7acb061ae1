# SELV_OFFLOAD: which of the examples and tests with OpenMP target or OpenACC can be built. The library needs neither.
AC_DEFUN([SELV_OFFLOAD], [
AC_ARG_VAR([OFFLOAD_FLAGS], [GCC's flags for offloading the examples and tests with directives @<:@-foffload=disable@:>@])
selv_offload_given=$OFFLOAD_FLAGS
: "${OFFLOAD_FLAGS:=-foffload=disable}"
selv_saved_CFLAGS=$CFLAGS
selv_offload=yes
AC_MSG_CHECKING([whether GNU's compilers link OpenMP target and OpenACC, for the examples])
for selv_flag in -fopenmp -fopenacc; do
  CFLAGS="$selv_saved_CFLAGS $selv_flag $OFFLOAD_FLAGS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#if __GNUC__ < 12 || defined(__clang__)
#error
#endif]], [[
  int one = 0;
#pragma omp target map(one)
#pragma acc parallel copy(one)
  one = 1;]])], [], [selv_offload=no])
done
AC_MSG_RESULT([$selv_offload])
CFLAGS=$selv_saved_CFLAGS
AS_IF([test $selv_offload = no && test -n "$selv_offload_given"], [AC_MSG_FAILURE([$CC cannot link a target region with OFFLOAD_FLAGS])])
AM_CONDITIONAL([WITH_OFFLOAD], [test $selv_offload = yes])
AM_CONDITIONAL([WITH_FORTRAN_OFFLOAD], [test $selv_offload:$selv_fortran:$ac_cv_fc_compiler_gnu = yes:yes:yes])
])
