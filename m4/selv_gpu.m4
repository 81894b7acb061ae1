# SELV_GPU: at most one GPU back end. Nothing is run on a GPU, so this works on a login node.
#   GPUCC, GPUCC_FLAGS        compile device code, through build-aux/gpu-compile
#   GPU_CPPFLAGS, GPU_LIBS    use the vendor's runtime from C
AC_DEFUN([SELV_GPU], [
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda@<:@=PREFIX@:>@], [build the CUDA back end])], [], [with_cuda=no])
AC_ARG_WITH([hip], [AS_HELP_STRING([--with-hip@<:@=PREFIX@:>@], [build the HIP back end])], [], [with_hip=no])
AC_ARG_WITH([gpu-arch], [AS_HELP_STRING([--with-gpu-arch=LIST],
  [the GPUs to compile for, such as 80,90 or gfx90a @<:@default: all that the toolkit supports@:>@])])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [flags for the CUDA compiler @<:@-O3@:>@])
AC_ARG_VAR([HIPCC], [the HIP compiler])
AC_ARG_VAR([HIPCCFLAGS], [flags for the HIP compiler @<:@-O3@:>@])

selv_archs=`AS_ECHO(["$with_gpu_arch"]) | tr ',' ' '`
AS_CASE([$with_cuda:$with_hip],
  [no:no], [selv_gpu=no],
  [*:no], [selv_gpu=cuda; SELV_CUDA],
  [no:*], [selv_gpu=hip; SELV_HIP],
  [AC_MSG_ERROR([one build holds one GPU back end: give --with-cuda or --with-hip, not both])])

AS_IF([test $selv_gpu = no], [
  AS_IF([test -n "$selv_archs"], [AC_MSG_ERROR([--with-gpu-arch needs --with-cuda or --with-hip])])
  KERNEL_COMPILER="$CC -O2 $SIMD_CFLAGS $selv_mpi_for_kernels"
  selv_backends="cpu strict"
  selv_gpu_summary="none (see --with-cuda, --with-hip and --with-opencl)"
], [
  AC_MSG_CHECKING([whether $GPUCC compiles a kernel for $selv_archs])
  AS_IF([SELV_TRY_KERNEL([$GPUCC_FLAGS])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_FAILURE([$GPUCC cannot compile a kernel with $GPUCC_FLAGS: `sed 3q conftest.err`])])
  AC_MSG_CHECKING([for $selv_primitives_header])
  selv_kernel_header=$selv_primitives_header
  AS_IF([SELV_TRY_KERNEL([$GPUCC_FLAGS -E])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    AC_MSG_FAILURE([$GPUCC does not find $selv_primitives_header: install $selv_primitives])])
  AC_MSG_CHECKING([whether $CC links the $selv_gpu runtime])
  SELV_TRY_LINK([$GPU_CPPFLAGS], [$GPU_LIBS], [#include <$selv_runtime_header>],
    [int count; return ${selv_gpu}GetDeviceCount(&count);])
  AC_MSG_RESULT([$selv_linked])
  AS_IF([test $selv_linked = no], [AC_MSG_FAILURE([$CC cannot link the $selv_gpu runtime with $GPU_CPPFLAGS $GPU_LIBS])])
  AC_DEFINE([SELVI_WITH_GPU], [1], [Define to build a GPU back end.])
  KERNEL_COMPILER="$GPUCC $GPUCC_FLAGS $selv_mpi_for_kernels"
  selv_backends="$selv_gpu cpu strict"
  selv_gpu_summary="$GPUCC for $selv_archs"])
AM_CONDITIONAL([WITH_GPU], [test $selv_gpu != no])
AC_SUBST([GPU_BACKEND], [$selv_gpu])
AC_SUBST([KERNEL_COMPILER])
AC_SUBST([GPUCC])
AC_SUBST([GPUCC_FLAGS])
AC_SUBST([GPUCC_WARNINGS])
AC_SUBST([GPU_CPPFLAGS])
AC_SUBST([GPU_LIBS])
])

# SELV_TRY_KERNEL(FLAGS): a shell condition. The compiler's complaints are left in conftest.err.
AC_DEFUN([SELV_TRY_KERNEL], [{
AS_ECHO(["#include <$selv_kernel_header>"]) >conftest.cu
AS_ECHO(["__global__ void probe(int *to) { *to = threadIdx.x; }"]) >>conftest.cu
$GPUCC $1 -c conftest.cu -o conftest.o >conftest.err 2>&1 || { cat conftest.err >&AS_MESSAGE_LOG_FD; false; }
}])

# SELV_TOOLKIT(VARIABLE, COMPILER, OPTION, VALUE, USUAL-PREFIXES, LIBRARY, COMMAND-THAT-PRINTS-THE-PREFIX):
# sets GPUCC, selv_prefix, and GPU_LIBS to the flags that find the library.
AC_DEFUN([SELV_TOOLKIT], [
selv_path=$4/bin
AS_IF([test "$4" = yes], [
  selv_path=$PATH
  for selv_dir in $5; do selv_path=$selv_path$PATH_SEPARATOR$selv_dir/bin; done])
AC_PATH_PROG([$1], [$2], [], [$selv_path])
AS_IF([test -z "$$1"], [AC_MSG_ERROR([$3 was given, but there is no $2 in $selv_path])])
GPUCC=$$1
selv_prefix=$4
AS_IF([test "$4" = yes], [
  selv_prefix=`readlink -f "$GPUCC"`
  selv_prefix=`AS_DIRNAME(["$selv_prefix"])`
  selv_prefix=`AS_DIRNAME(["$selv_prefix"])`])
# The compiler may be a wrapper, or lie outside its toolkit as in NVIDIA's HPC SDK.
selv_dir=`{ $7; } 2>/dev/null`
AS_IF([test -d "$selv_dir"], [selv_prefix=`cd "$selv_dir" && pwd`])
selv_libdir=$selv_prefix/lib
for selv_dir in "$selv_prefix/lib64" "$selv_prefix/lib" "$selv_prefix"/targets/*/lib; do
  AS_IF([test -f "$selv_dir/lib$6.so"], [selv_libdir=$selv_dir GPU_LIBS="-L$selv_dir -Wl,-rpath,$selv_dir"; break])
done
AC_DEFINE_UNQUOTED([SELVI_GPU_LIBDIR], ["$selv_libdir"], [Where to look for the run-time compiler, if the loader does not find it.])
GPU_LIBS="$GPU_LIBS -l$6 -lstdc++"
])

AC_DEFUN([SELV_CUDA], [
SELV_TOOLKIT([NVCC], [nvcc], [--with-cuda], [$with_cuda], [$CUDA_HOME $CUDA_PATH /usr/local/cuda], [cudart],
  [$GPUCC --dryrun -c conftest.cu 2>&1 | sed -n 's/^.. TOP=//p'])
selv_runtime_header=cuda_runtime_api.h selv_kernel_header=cuda_runtime.h
selv_primitives="CUB, which is part of CCCL" selv_primitives_header=cub/version.cuh
for selv_dir in "$selv_prefix/include" "$selv_prefix"/targets/*/include; do
  AS_IF([test "$selv_dir" != /usr/include && test -f "$selv_dir/$selv_runtime_header"],
    [GPU_CPPFLAGS="-isystem $selv_dir"; break])
done
# The last two are for the lambdas of <selvage.hpp>, and for std::array in them.
GPUCC_FLAGS="-x cu -std=c++17 --extended-lambda --expt-relaxed-constexpr"
for selv_arch in $selv_archs; do
  selv_arch=${selv_arch@%:@sm_}
  AS_CASE([$selv_arch], [@<:@0-9@:>@@<:@0-9@:>@*], [],
    [AC_MSG_ERROR([--with-gpu-arch has "$selv_arch"; for CUDA it takes numbers, such as 80,90])])
  GPUCC_FLAGS="$GPUCC_FLAGS -gencode=arch=compute_$selv_arch,code=sm_$selv_arch"
done
AS_IF([test -n "$selv_archs"], [
  # PTX of the last one lets later cards run it too.
  GPUCC_FLAGS="$GPUCC_FLAGS -gencode=arch=compute_$selv_arch,code=compute_$selv_arch"
], [
  selv_archs="every major architecture"
  GPUCC_FLAGS="$GPUCC_FLAGS -arch=all-major"])
GPUCC_FLAGS="$GPUCC_FLAGS ${NVCCFLAGS--O3}"
GPUCC_WARNINGS=--compiler-options=-Wall,-Wextra,-Wno-missing-field-initializers
AS_IF([test "$enable_werror" = yes], [GPUCC_WARNINGS="$GPUCC_WARNINGS,-Werror --Werror=all-warnings"])
AS_IF([test -n "$SIMD_CFLAGS"], [GPUCC_FLAGS="$GPUCC_FLAGS --compiler-options=-fopenmp-simd -DSELV_OPENMP_SIMD"])
])

AC_DEFUN([SELV_HIP], [
SELV_TOOLKIT([HIPCC], [hipcc], [--with-hip], [$with_hip], [$ROCM_PATH /opt/rocm], [amdhip64], [:])
selv_runtime_header=hip/hip_runtime_api.h selv_kernel_header=hip/hip_runtime.h
selv_primitives="rocPRIM (librocprim-dev on Debian)" selv_primitives_header=rocprim/rocprim_version.hpp
GPU_CPPFLAGS="-D__HIP_PLATFORM_AMD__ -DSELVI_WITH_HIP"
AS_IF([test "$selv_prefix" != /usr], [GPU_CPPFLAGS="$GPU_CPPFLAGS -isystem $selv_prefix/include"])
# Else a hipcc that finds no AMD card, but finds nvcc, compiles for NVIDIA.
GPUCC="env HIP_PLATFORM=amd $GPUCC"
AS_IF([test -z "$selv_archs"], [
  # AMD has no portable code, so take each card that this compiler knows.
  for selv_arch in gfx906 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201; do
    AS_IF([SELV_TRY_KERNEL([-x hip --offload-arch=$selv_arch])], [selv_archs="$selv_archs $selv_arch"])
  done
  selv_archs=${selv_archs:-gfx90a}])
GPUCC_FLAGS="-x hip -std=c++17"
for selv_arch in $selv_archs; do
  AS_CASE([$selv_arch], [gfx*], [],
    [AC_MSG_ERROR([--with-gpu-arch has "$selv_arch"; for HIP it takes names, such as gfx90a])])
  GPUCC_FLAGS="$GPUCC_FLAGS --offload-arch=$selv_arch"
done
GPUCC_FLAGS="$GPUCC_FLAGS ${HIPCCFLAGS--O3}"
GPUCC_WARNINGS="-Wall -Wextra -Wno-unused-command-line-argument"
AS_IF([test "$enable_werror" = yes], [GPUCC_WARNINGS="$GPUCC_WARNINGS -Werror"])
])
