"""Loads the recipe under a stand-in for Spack, and configures the project as the recipe would.

    spack_recipe.py CMAKE COMPILER
"""

import re
import runpy
import subprocess
import sys
import tempfile
import types
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
defaults = {}
conditions = []


class Spec:
    def __init__(self, variants):
        self.variants = variants

    def satisfies(self, wanted):
        return self.variants[wanted[1:]]

    def __getitem__(self, package):
        return types.SimpleNamespace(prefix="/usr")


class CMakePackage:
    def define(self, variable, value):
        return f"-D{variable}:STRING={value}"

    def define_from_variant(self, variable, name):
        return f"-D{variable}:BOOL={'ON' if self.spec.variants[name] else 'OFF'}"


def load_recipe():
    def directive(*words, when="", **_):
        conditions.append(" ".join([*words, when]))

    spack = types.ModuleType("spack.package")
    spack.conflicts = spack.depends_on = spack.license = spack.requires = spack.version = directive
    spack.variant = lambda name, default, description: defaults.update({name: default})
    build_system = types.ModuleType("spack_repo.builtin.build_systems.cmake")
    build_system.CMakePackage = CMakePackage
    sys.modules.update({it.__name__: it for it in (spack, build_system)})
    return runpy.run_path(str(SOURCE / "cmake/spack_repo/kp/packages/kokkos_tools/package.py"))["KokkosTools"]()


def configure(package, **changes):
    package.spec = Spec({**defaults, **changes})
    with tempfile.TemporaryDirectory() as build:
        command = [sys.argv[1], "-S", SOURCE, "-B", build, f"-DCMAKE_CXX_COMPILER={sys.argv[2]}"]
        run = subprocess.run(command + package.cmake_args(), capture_output=True, text=True)
        assert run.returncode == 0 and "Warning" not in run.stderr, run.stderr
        return run.stdout, (Path(build) / "CMakeCache.txt").read_text()


def main():
    package = load_recipe()
    assert package.git == SOURCE.as_uri()
    assert set(re.findall(r"\+(\w+)", " ".join(conditions))) <= set(defaults)

    table, cache = configure(package)
    options = set(re.findall(r"^(KokkosTools_\w+):BOOL", cache, re.MULTILINE))
    assert options == set(re.findall(r"-D(KokkosTools_\w+)", " ".join(package.cmake_args())))
    for left_out in "kokkostools", "kp_cuda_activity", "kp_nvtx_connector", "kp_vtune_connector":
        assert re.search(left_out + " +skipped", table), table
    assert "function names" not in table

    table, _ = configure(package, single=True, elfutils=False)
    assert re.search("kokkostools +built", table) and re.search("function names and lines +skipped", table), table


main()
