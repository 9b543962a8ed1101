#include <set>

#include "kp/support.hpp"
#include "render/document.hpp"
#include "render/names.hpp"

namespace kp::test {
namespace {

TEST(ShortNames, LoseArgumentListsAndNamespacesFirst) {
  EXPECT_EQ(
      shortened("Heat<double>::step(Kokkos::View<double*>, int) const::<lambda(int, double&)> #2",
                40),
      "Heat<double>::step()::<lambda> #2");
  EXPECT_EQ(shortened("Kokkos::Impl::ParallelFor::operator()", 24), "ParallelFor::operator()");
  EXPECT_EQ(shortened("app::Pair<app::Lennard<Kokkos::Cuda>, 4, true>", 24),
            "Pair<Lennard<...>, ...>");
}

TEST(ShortNames, KeepATagRatherThanItsFunctor) {
  EXPECT_EQ(shortened("md::PairPotential<Kokkos::OpenMP>/md::TagEmbeddingEnergy<4, 1>", 27),
            "...TagEmbeddingEnergy<...>");
}

TEST(ShortNames, KeepTheArgumentThatTellsOverloadsApart) {
  EXPECT_THAT(shortened_apart({"fill(Kokkos::View<float**>, const Mesh&)::<lambda(int)>",
                               "fill(Kokkos::View<double**>, const Mesh&)::<lambda(int)>"},
                              32),
              ElementsAre("fill(...float...)::<lambda>", "fill(...double...)::<lambda>"));
}

TEST(ShortNames, LoseTheWordsThatOthersHaveToo) {
  EXPECT_THAT(shortened_apart({"ComputeTheLocalPressureOfAllTheElements",
                               "ComputeTheLocalVolumeOfAllTheElements1",
                               "UpdateTheLocalEnergyOfAllTheElements"},
                              24),
              ElementsAre(HasSubstr("Pressure"), HasSubstr("Volume"), HasSubstr("Energy")));
}

TEST(ShortNames, AlwaysFitAndDiffer) {
  std::vector<std::string> labels;
  const std::vector<std::string> pieces{"",  "::", "<",        ">",
                                        "(", ")",  "é",        "Kokkos::View::initialization [",
                                        "]", ", ", "<lambda(", "LongCamelCaseWord"};
  for (const std::string& first : pieces) {
    for (const std::string& second : pieces)
      labels.push_back(formatted("{0}{1}größe{1}{0}x{0}{1}_of_the_whole_mesh", first, second));
  }
  const std::size_t distinct = std::set(labels.begin(), labels.end()).size();
  for (const std::size_t width : {12, 20, 33}) {
    const std::vector<std::string> names = shortened_apart(labels, width);
    EXPECT_THAT(std::set(names.begin(), names.end()), SizeIs(distinct)) << width;
    for (const std::string& name : names) {
      EXPECT_LE(width_of(name), width) << name;
      EXPECT_EQ(printable(name), name);
    }
  }
}

/// The lines of a table whose rows all have one long label.
std::vector<std::string> at_80_columns(const std::vector<std::string>& sources) {
  Table table{"", {{"calls"}}, "kernel"};
  table.rows.reserve(sources.size());
  for (const std::string& source : sources)
    table.rows.push_back({{1.0}, std::string(70, 'k'), source});
  Document document;
  document.add(std::move(table));
  setenv("COLUMNS", "80", 1);
  const std::string text = terminal_text(document, -1);
  unsetenv("COLUMNS");
  std::vector<std::string> lines = split(text, "\n");
  lines.erase(lines.begin());
  EXPECT_THAT(lines, Each(AllOf(SizeIs(Le(80)), Not(HasSubstr("#")))));
  return lines;
}

TEST(ShortSources, AListIsCutBetweenPlaces) {
  EXPECT_THAT(
      at_80_columns({"matrix_functions.hpp:550, vector_functions.hpp:183",
                     "mesh.cpp:12, 400, boundaries.cpp:7",
                     "grid.cpp:45, particles.cpp:77 and 32 more", "io.cpp:1, 2 and 5 more"}),
      ElementsAre(EndsWith(":550 +1"), EndsWith(" mesh.cpp:12, 400 +1"),
                  EndsWith(" grid.cpp:45 +33"), EndsWith(" io.cpp:1, 2 and 5 more")));
}

TEST(ShortSources, TellRowsWithOneLabelApart) {
  EXPECT_THAT(at_80_columns({"library_for_grids_east_boundary_conditions.hpp:1200",
                             "library_for_grids_west_boundary_conditions.hpp:1200",
                             "library_for_grids_west_boundary_conditions.hpp:31"}),
              ElementsAre(ContainsRegex("east.*:1200$"), ContainsRegex("west.*:1200$"),
                          ContainsRegex("west.*:31$")));
}

}  // namespace
}  // namespace kp::test
