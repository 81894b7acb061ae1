"""A Spack recipe. It takes the release tarball from the current folder."""

import os

from spack.package import (
    AutotoolsPackage,
    CudaPackage,
    ROCmPackage,
    conflicts,
    depends_on,
    license,
    variant,
    version,
)


class Selvage(AutotoolsPackage, CudaPackage, ROCmPackage):
    """Allocators, containers and halo exchange for MPI and GPU simulations."""

    url = f"file://{os.getcwd()}/selvage-0.2.0.tar.gz"
    manual_download = True

    license("MIT")

    version("0.2.0")

    variant("fortran", default=True, description="Build the Fortran module")
    variant("hdf5", default=True, description="Write checkpoints and files for ParaView")
    variant("hwloc", default=True, description="Place ranks near their GPUs")
    variant("opencl", default=False, description="Build the OpenCL back end")
    variant("openmp", default=True, description="Use threads on the CPU")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("gmake", type="build")
    depends_on("mpi@3:")
    depends_on("hdf5@1.10.7:", when="+hdf5")
    depends_on("hwloc@2.1:", when="+hwloc")
    depends_on("opencl-c-headers", type="build", when="+opencl")
    depends_on("cuda@12:", when="+cuda")
    depends_on("rocprim", when="+rocm")

    conflicts("+cuda", when="+rocm", msg="A build holds one GPU back end")

    def configure_args(self) -> list[str]:
        spec = self.spec
        args = [f"MPICC={spec['mpi'].mpicc}"]
        args += self.enable_or_disable("fortran")
        args += self.enable_or_disable("openmp")
        args += self.with_or_without("hdf5", activation_value="prefix")
        args += self.with_or_without("hwloc", activation_value="prefix")
        if spec.satisfies("+fortran"):
            args.append(f"FC={spec['mpi'].mpifc}")
        if spec.satisfies("+opencl"):
            args.append(f"--with-opencl={spec['opencl-c-headers'].prefix}")
        if spec.satisfies("+cuda"):
            args.append(f"--with-cuda={spec['cuda'].prefix}")
            args += self.gpu_arch("cuda_arch")
        if spec.satisfies("+rocm"):
            args.append(f"--with-hip={spec['hip'].prefix}")
            args.append(f"HIPCC={spec['hip'].hipcc}")
            args.append(f"HIPCCFLAGS=-O3 -I{spec['rocprim'].prefix.include}")
            args += self.gpu_arch("amdgpu_target")
        return args

    def gpu_arch(self, name: str) -> list[str]:
        chosen = [arch for arch in self.spec.variants[name].value if arch != "none"]
        return [f"--with-gpu-arch={','.join(chosen)}"] if chosen else []
