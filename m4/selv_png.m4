# SELV_PNG: sets PNG_LIBS, for the picture of examples/mpi/lbm. The library itself never uses libpng.
AC_DEFUN([SELV_PNG], [
AC_ARG_WITH([libpng], [AS_HELP_STRING([--with-libpng],
  [let examples/mpi/lbm write pictures, with libpng 1.6 @<:@default: if found@:>@])], [], [with_libpng=check])
selv_png_summary="no: examples/mpi/lbm writes no pictures"
AS_IF([test "$with_libpng" != no], [
  AC_MSG_CHECKING([for libpng 1.6])
  SELV_TRY_LINK([], [-lpng], [#include <png.h>], [return png_image_write_to_stdio(0, 0, 0, 0, 0, 0);])
  AC_MSG_RESULT([$selv_linked])
  AS_IF([test $selv_linked = yes], [
    AC_DEFINE([HAVE_LIBPNG], [1], [Define to let examples/mpi/lbm write pictures.])
    PNG_LIBS=-lpng selv_png_summary=yes
  ], [test "$with_libpng" != check], [AC_MSG_FAILURE([--with-libpng was given, but libpng 1.6 cannot be linked])])])
AM_CONDITIONAL([WITH_PNG], [test -n "$PNG_LIBS"])
AC_SUBST([PNG_LIBS])
])
