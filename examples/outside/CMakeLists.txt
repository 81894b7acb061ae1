# Builds examples against an installed Selvage: cmake -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.20)
project(outside C CXX)
include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()
find_package(Selvage 0.1 REQUIRED)

add_executable(jacobi ../port/jacobi.c)
target_link_libraries(jacobi PRIVATE Selvage::selvage m)
selvage_add_kernels(jacobi ../port/jacobi_kernels.c)

# The same, with kernels that are compiled at run time. This one runs on OpenCL too.
add_executable(embedded ../port/jacobi.c)
target_link_libraries(embedded PRIVATE Selvage::selvage m)
selvage_embed_kernels(embedded ../port/jacobi_kernels.c)

add_executable(ranks ranks.cpp)
target_compile_features(ranks PRIVATE cxx_std_17)
target_link_libraries(ranks PRIVATE Selvage::selvage)

add_executable(lambdas)
target_link_libraries(lambdas PRIVATE Selvage::cxx)
selvage_add_kernels(lambdas ../cxx/heat.cpp)

if(CMAKE_Fortran_COMPILER AND TARGET Selvage::fortran)
  add_executable(heat ../fortran/heat.f90)
  target_link_libraries(heat PRIVATE Selvage::fortran)

  # For a GPU, add the compiler's flags for offloading to CMAKE_Fortran_FLAGS.
  find_package(OpenMP REQUIRED COMPONENTS Fortran)
  add_executable(offload ../fortran/offload.F90)
  target_link_libraries(offload PRIVATE Selvage::fortran OpenMP::OpenMP_Fortran)
  # The link needs the flag too, for the device's code. CMake would pass only the libraries.
  target_link_options(offload PRIVATE "SHELL:${OpenMP_Fortran_FLAGS}")
endif()
