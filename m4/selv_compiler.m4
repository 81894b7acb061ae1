# SELV_COMPILER: OpenMP, vector loops in kernels, and the project's warnings.
AC_DEFUN([SELV_COMPILER], [
AC_OPENMP
AS_CASE([$enable_openmp:$ac_cv_prog_c_openmp],
  [yes:unsupported], [AC_MSG_ERROR([--enable-openmp was given, but $CC cannot build an OpenMP program])],
  [no:*|*:unsupported], [selv_openmp_summary="no: the cpu back end uses one thread"],
  [selv_openmp_summary=yes])

SELV_IF_CFLAGS([-fopenmp-simd], [SIMD_CFLAGS="-fopenmp-simd -DSELV_OPENMP_SIMD"])
SELV_IF_CFLAGS([-fvisibility=hidden], [VISIBILITY_CFLAGS=-fvisibility=hidden])
SELV_IF_CFLAGS([-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes],
  [WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([SIMD_CFLAGS])
AC_SUBST([VISIBILITY_CFLAGS])
AC_SUBST([WARNING_CFLAGS])

AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether $CXX compiles C++17, for the examples and tests])
selv_saved_CXXFLAGS=$CXXFLAGS
CXXFLAGS="$CXXFLAGS -std=c++17"
AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <optional>])], [selv_cxx=yes], [selv_cxx=no])
CXXFLAGS=$selv_saved_CXXFLAGS
AC_MSG_RESULT([$selv_cxx])
AC_LANG_POP([C++])
AM_CONDITIONAL([HAVE_CXX], [test $selv_cxx = yes])
])

# SELV_IF_CFLAGS(FLAGS, IF-ACCEPTED)
AC_DEFUN([SELV_IF_CFLAGS], [
AC_MSG_CHECKING([whether $CC accepts $1])
selv_saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS $1"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM()], [selv_accepted=yes], [selv_accepted=no])
CFLAGS=$selv_saved_CFLAGS
AC_MSG_RESULT([$selv_accepted])
AS_IF([test $selv_accepted = yes], [$2])
])

# SELV_TRY_LINK(CPPFLAGS, LIBS, PROLOGUE, BODY): sets selv_linked to yes or no.
AC_DEFUN([SELV_TRY_LINK], [
selv_saved_CPPFLAGS=$CPPFLAGS selv_saved_LIBS=$LIBS
CPPFLAGS="$1 $CPPFLAGS" LIBS="$2 $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([$3], [$4])], [selv_linked=yes], [selv_linked=no])
CPPFLAGS=$selv_saved_CPPFLAGS LIBS=$selv_saved_LIBS
])
