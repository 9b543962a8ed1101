"""The recipe for Spack 1.0 and later. It builds the clone that it lies in."""

from pathlib import Path
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import conflicts, depends_on, license, requires, variant, version

CLONE = Path(__file__).resolve().parents[5]

# The variant for each of CMake's options.
SWITCHES = {
    "single": "KokkosTools_ENABLE_SINGLE",
    "mpi": "KokkosTools_ENABLE_MPI",
    "papi": "KokkosTools_ENABLE_PAPI",
    "systemtap": "KokkosTools_ENABLE_SYSTEMTAP",
    "examples": "KokkosTools_ENABLE_EXAMPLES",
    "tests": "KokkosTools_ENABLE_TESTS",
    "werror": "KokkosTools_WARNINGS_AS_ERRORS",
}

# CMake looks for these by itself. Each has Spack's package, the variable and the folder that lead
# CMake to it, and the results that are emptied to keep a copy on the system from being found.
LOOKED_FOR = {
    "cuda": ("cuda", "CUDAToolkit_ROOT", "", ["KP_CUPTI_LIBRARY", "KP_NVTX_INCLUDE_DIR"]),
    "vtune": ("intel-oneapi-vtune", "VTune_ROOT", "/vtune/latest", ["KP_ITT_LIBRARY"]),
    "elfutils": ("elfutils", "Elfutils_ROOT", "", ["KP_ELFUTILS_INCLUDE_DIR"]),
}


class KokkosTools(CMakePackage):
    """Profilers and debugging tools for Kokkos programs, and the kp command."""

    git = CLONE.as_uri()

    license("Apache-2.0 WITH LLVM-exception")

    version("main", branch="main")

    variant("single", default=False, description="Also build libkokkostools, with every tool")
    variant("mpi", default=False, description="Write one report for all ranks")
    variant("papi", default=False, description="Read PAPI's counters")
    variant("systemtap", default=False, description="Build the connector; needs the system's sys/sdt.h")
    variant("examples", default=False, description="Build the examples")
    variant("tests", default=False, description="Build the tests, with the packages of tests/run.sh")
    variant("werror", default=False, description="Fail on compiler warnings")
    variant("cuda", default=False, description="Read an NVIDIA GPU's own times and counters")
    variant("vtune", default=False, description="Build the connectors to VTune")
    variant("elfutils", default=True, description="Give function names and lines of source")

    requires("platform=linux")
    conflicts("%gcc@:7")
    requires("+single", when="+tests")

    depends_on("cxx", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("fmt@8.1:", type="build")
    depends_on("nlohmann-json@3.10:", type="build")
    depends_on("rapidjson@1.1:", type="build")
    depends_on("fast-float", type="build")
    depends_on("cli11@2.1:", type="build")
    depends_on("boost@1.76:", type="build")
    depends_on("mpi", when="+mpi")
    depends_on("papi", when="+papi")
    depends_on("cuda@11.6:", when="+cuda")
    depends_on("intel-oneapi-vtune", when="+vtune")
    depends_on("elfutils", when="+elfutils")
    depends_on("kokkos", when="+examples")
    depends_on("kokkos", when="+tests")

    def cmake_args(self) -> List[str]:
        args = [self.define_from_variant(option, name) for name, option in SWITCHES.items()]
        for name, (package, root, folder, results) in LOOKED_FOR.items():
            if self.spec.satisfies(f"+{name}"):
                args.append(self.define(root, f"{self.spec[package].prefix}{folder}"))
            else:
                args += [self.define(result, "") for result in results]
        return args
