#include "support/testing.hpp"

namespace kp::test {
namespace {

Outcome check_layers(const std::string& root) {
  return Job().run({KP_CMAKE, "-DROOT=" + root, "-P", source_file("tests/runtime/layers.cmake")});
}

TEST(Layers, IncludesRunOneWay) { EXPECT_TRUE(is_clean(check_layers(source_file("")))); }

TEST(Layers, TheCheckFindsEachWrongInclude) {
  for (const auto& [file, include] : std::map<std::string, std::string>{
           {"common/runtime/base/a.hpp", "runtime/kokkos/kind.hpp"},
           {"common/runtime/tool/a.hpp", "runtime/head/chain.hpp"},
           {"common/runtime/head/a.cpp", "profile/profile.hpp"},
           {"common/formats/profile/a.cpp", "runtime/state/events.hpp"},
           {"common/formats/position/a.cpp", "support/mpi/calls.hpp"},
           {"common/support/mpi/a.cpp", "figures/report.hpp"},
           {"profiling/kp/inputs/a.cpp", "figures/report.hpp"},
           {"profiling/kp/figures/a.cpp", "render/units.hpp"},
           {"profiling/kp/findings/a.cpp", "studies/diff.hpp"},
           {"profiling/kp/studies/a.cpp", "sections/report.hpp"},
           {"profiling/kp/sections/a.cpp", "launch/catalogue.hpp"},
           {"profiling/kp/render/a.cpp", "formats/profile/profile.hpp"},
           {"profiling/kp/launch/a.cpp", "commands/commands.hpp"},
           {"profiling/kp/commands/a.cpp", "../../recorder/metrics.hpp"},
           {"profiling/one/a.cpp", "runtime/head/session.hpp"},
           {"profiling/one/b.cpp", "../other/b.hpp"}}) {
    const Folder root;
    root.write(file, "#include \"" + include + "\"\n");
    const Outcome run = check_layers(root.path());
    EXPECT_NE(run.status, 0) << file;
    EXPECT_THAT(run.err, HasSubstr(file + " must not include"));
  }
}

}  // namespace
}  // namespace kp::test
