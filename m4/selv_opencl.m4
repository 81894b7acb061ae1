# SELV_OPENCL: the OpenCL back end, which needs only headers here. It has to follow SELV_GPU.
AC_DEFUN([SELV_OPENCL], [
AC_ARG_WITH([opencl], [AS_HELP_STRING([--with-opencl@<:@=PREFIX@:>@], [build the OpenCL back end, also beside CUDA or HIP])],
  [], [with_opencl=no])
AS_IF([test "$with_opencl" != no], [
  AS_CASE([$with_opencl], [yes | /usr | /usr/], [], [OPENCL_CPPFLAGS="-isystem $with_opencl/include"])
  AC_MSG_CHECKING([for the headers of OpenCL 3.0])
  SELV_TRY_LINK([$OPENCL_CPPFLAGS $GPU_CPPFLAGS -DCL_TARGET_OPENCL_VERSION=300], [], [#include <CL/cl.h>],
    [return CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT;])
  AC_MSG_RESULT([$selv_linked])
  AS_IF([test $selv_linked = no],
    [AC_MSG_FAILURE([--with-opencl needs CL/cl.h of OpenCL 3.0 (opencl-c-headers on Debian); give --with-opencl=PREFIX if it is in PREFIX/include])])
  AC_DEFINE([SELVI_WITH_OPENCL], [1], [Define to build the OpenCL back end.])
  selv_backends="${selv_backends%cpu strict}opencl cpu strict"
  AS_IF([test $selv_gpu = no], [selv_gpu_summary="any with an OpenCL driver"])])
AM_CONDITIONAL([WITH_OPENCL], [test "$with_opencl" != no])
AC_SUBST([OPENCL_CPPFLAGS])
])
