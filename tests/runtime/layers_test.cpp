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
