// kp report --table.
#include "kp/support.hpp"
#include "sections/data_frames.hpp"

namespace kp::test {
namespace {

std::vector<Json> table_of(const Folder& folder, const std::string& table) {
  return csv_rows(kp(folder, {"report", ".", "--format", "csv", "--table", table}).out);
}

double column_sum(const std::vector<Json>& rows, const char* column) {
  double sum = 0;
  for (const Json& row : rows) sum += row.at(column).get<double>();
  return sum;
}

TEST(Tables, HaveACellForEachColumnAndTheManualHasEachColumn) {
  const Folder folder = profile_named("h100");
  const Json measurements = json_report(folder)["measurements"];
  const std::string manual = read(source_file("docs/csv-tables.md"));
  for (const std::string& table : tidy_table_names()) {
    const std::string text = kp(folder, {"report", ".", "--table", table}).out;
    const std::vector<std::string> columns = split(lines(text).at(0), ",");
    for (const std::string& column : columns) {
      if (item_with(measurements, "key", column).is_null()) {
        EXPECT_THAT(manual, HasSubstr('`' + column + '`'));
      }
    }
    for (const std::string& line : lines(replaced(text, "\"[^\"]*\"", "")))
      EXPECT_EQ(std::count(line.begin(), line.end(), ',') + 1, columns.size()) << table;
  }
}

TEST(Tables, AddUpToTheReportsFigures) {
  const Folder folder = profile_named("mpi");
  const Json report = json_report(folder);
  const std::vector<Json> nodes = table_of(folder, "nodes");
  EXPECT_NEAR(column_sum(nodes, "self_s"), report["time"], 1e-9);
  EXPECT_EQ(nodes[0]["kernels_s"], report["account"]["kernels"]);
  EXPECT_EQ(nodes[0]["mpi_wait_s"], "");
  EXPECT_EQ(nodes[2]["parent"], nodes[1]["node"]);
  EXPECT_NEAR(column_sum(table_of(folder, "ranks"), "time_s") / 3, report["time"], 1e-9);
  EXPECT_EQ(column_sum(table_of(folder, "copies"), "bytes"), 200 * kMiB);
  std::vector<Json> sweeps;
  for (const Json& row : table_of(folder, "series")) {
    if (row["path"] == "solve/sweep") sweeps.push_back(row);
  }
  EXPECT_NEAR(column_sum(sweeps, "calls"), 200, 1e-9);
  EXPECT_NEAR(column_sum(sweeps, "time_s"), report["kernels"][0]["time"], 1e-9);
}

TEST(Tables, OfSeveralRunsShareAHeadingAndNameEachRun) {
  const auto holding = [](std::uint64_t bytes) {
    return profiler(Folder()).play([=](StandIn& kokkos) { kokkos.allocate("=v", 0x100, bytes); });
  };
  const Folder small = holding(8);
  const Folder large = holding(16);
  const std::vector<Json> rows =
      csv_rows(kp(small, {"report", ".", large.path(), "--table", "memory"}).out);
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_NE(rows[0]["run"], rows[1]["run"]);
  EXPECT_EQ(rows[0]["folder"], ".");
  EXPECT_EQ(rows[0]["label"], "'=v");
  EXPECT_EQ(rows[1]["bytes_at_peak"], 16);
  EXPECT_EQ(rows[1]["leaked_bytes"], 16);
  EXPECT_THAT(kp(small, {"report", ".", "--table", "ranks", "--format", "json"}).err,
              HasSubstr("gives CSV"));
}

}  // namespace
}  // namespace kp::test
