#include <csignal>

#include "kp/support.hpp"
#include "runtime/head/library.hpp"

namespace kp::test {
namespace {

std::vector<std::string> the_tour() { return {test_file("kokkos_scenarios"), "tour"}; }

TEST(KpRun, RecordsAndSummarisesOnlyThisRun) {
  const Folder folder;
  Job().in(folder).run(kp_run({"-o", "out"}, {test_file("kokkos_scenarios"), "printing"}));
  const Outcome run = Job().in(folder).run(
      kp_run({"-o", "out", "--trace", "--sample", "2", "--tools", "memory-usage"}, the_tour()));
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "");
  // Only the sanitizers' builds have line tables.
  const std::string source = KP_IS_SANITIZED ? "kokkos_scenarios.cpp:[0-9]+" : "scenarios::tour";
  EXPECT_THAT(run.err, AllOf(HasSubstr("Top kernels"), HasSubstr("Sampled"),
                             ContainsRegex(" solve +" + source + '\n'), Not(HasSubstr("ranks"))));
  EXPECT_THAT(lines(run.err), SizeIs(Le(40)));
  EXPECT_THAT(run.files(".kp.json"), SizeIs(2));
  EXPECT_THAT(run.files("-0.json"), SizeIs(1));
  EXPECT_THAT(run.files(".memspace_usage"), ElementsAre(StartsWith(run.path("out/"))));
}

TEST(KpRun, TheCommandThatItSuggestsCanBePasted) {
  for (const std::string& name :
       {"Ana's  run $HOME; " + std::string(120, 'x'), std::string("-1")}) {
    const Folder folder;
    const Outcome run = Job().in(folder).run(kp_run({"--output=" + name}, the_tour()));
    const Outcome pasted =
        Job().in(folder).set("PATH", program("")).run({"/bin/sh", "-c", lines(run.err).back()});
    EXPECT_TRUE(is_clean(pasted)) << run.err;
    EXPECT_THAT(pasted.out, HasSubstr("Top kernels"));
  }
}

TEST(KpRun, AToolOfAnotherBuildIsNamedAndTheRunEndsWell) {
  const std::string ours = test_file("../examples/template-tool/libkp_launch_counter.so");
  EXPECT_THAT(Job().run(kp_run({"--tools", ours}, the_tour())).err,
              AllOf(HasSubstr("Top kernels"), Not(HasSubstr("another build"))));
  std::string bytes = read(ours);
  bytes.at(bytes.find(kSourceDigest)) = '?';
  const Folder elsewhere;
  const Outcome run =
      Job().run(kp_run({"--tools", elsewhere.write("other.so", bytes)}, the_tour()));
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, AllOf(HasSubstr("is of another build"), HasSubstr("Top kernels"),
                             Not(HasSubstr("killed"))));
}

TEST(KpRun, ChecksToolsAndSettingsBeforeItStartsTheProgram) {
  const std::vector<std::string> echo{"echo", "started"};
  for (const auto& [run, cause] : std::vector<std::pair<Outcome, std::string>>{
           {Job().run(kp_run({"--tools", "nonsense"}, echo)), "\"nonsense\" is neither"},
           {Job().set("KOKKOS_TOOLS_METRICS", "cpus").run(kp_run({}, echo)),
            "KOKKOS_TOOLS_METRICS is \"cpus\""},
           {Job().run(kp_run({"--sample", "0"}, echo)), "--sample"},
           {Job().run(kp_run({"-o", "/dev/null/x"}, echo)), "/dev/null/x"},
           {Job().run(kp_run({}, {"./missing"})), "No such file"},
           {Job().run(kp_run({}, {})), "no program"}}) {
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(run.out, "");
    EXPECT_THAT(run.err, HasSubstr(cause));
  }
}

TEST(KpRun, PassesOnArgumentsStreamsAndStatusAndSaysWhyThereIsNoProfile) {
  const Outcome run =
      Job()
          .set("KOKKOS_TOOLS_PROFLE", "1")
          .run(kp_run({}, {"sh", "-c", R"(printf '%s|' "$@"; echo oops >&2; exit 7)", "sh", "[a,b]",
                           "--", "", "-o", "$x"}));
  EXPECT_EQ(run.status, 7);
  EXPECT_EQ(run.out, "[a,b]|--||-o|$x|");
  EXPECT_THAT(run.err, AllOf(HasSubstr("oops"), HasSubstr("Kokkos_ENABLE_LIBDL"),
                             HasSubstr("KOKKOS_TOOLS_PROFLE")));
}

TEST(KpRun, PassesOnASignalAndSummarisesWhatWasSeen) {
  const RunningJob job = Job().start(kp_run({}, {test_file("kokkos_scenarios"), "waiting"}));
  job.wait_for_output("waiting");
  kill(job.pid(), SIGTERM);
  const Outcome run = job.finish();
  EXPECT_EQ(run.status, 128 + SIGTERM);
  EXPECT_THAT(run.err, AllOf(HasSubstr("Partial"), HasSubstr("before the wait")));
}

TEST(KpRun, GivesOneSummaryInsideOrOutsideMpirun) {
  if (!exists(test_file("known_answers"))) GTEST_SKIP() << "KokkosTools_ENABLE_MPI is off";
  const std::vector<std::string> job{test_file("known_answers")};
  for (const auto& command : {under_mpi(4, kp_run({}, job)), kp_run({}, under_mpi(4, job)),
                              under_mpi(4, kp_run({}, the_tour()))}) {
    const Outcome run = Job().run(command);
    EXPECT_EQ(run.status, 0);
    EXPECT_THAT(lines_with(run.err, "elsewhere"), SizeIs(1)) << run.err;
    EXPECT_THAT(run.err, HasSubstr("on 4 ranks"));
  }
}

TEST(KpCommand, ListsToolsAndHasHelpAndAVersion) {
  EXPECT_THAT(Job().run({program("kp"), "list"}).out,
              AllOf(HasSubstr("sampler (kp_kokkos_sampler.so): "),
                    HasSubstr("KOKKOS_TOOLS_SAMPLER_EVERY")));
  EXPECT_THAT(Job().run({program("kp"), "--help"}).out, HasSubstr("kp run -- ./app"));
  EXPECT_THAT(Job().run({program("kp"), "--version"}).out,
              ContainsRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  EXPECT_EQ(Job().run({program("kp"), "nonsense"}).status, 2);
}

TEST(Manual, ListsExactlyTheToolsAndSettingsThatAreDeclared) {
  const std::string manual = read(source_file("docs/tools.md"));
  const std::string declared = Job().run({program("kp"), "list"}).out;
  for (const std::string& line : lines(declared)) {
    const bool is_setting = contains(line, ", --");
    if (is_setting || contains(line, ".so): ")) {
      EXPECT_THAT(manual, HasSubstr('`' + split(line, is_setting ? "," : " ")[0] + '`'));
    }
  }
  for (const std::string& row : lines_with(manual, "| `KOKKOS")) {
    const std::string variable = split(row, "|`")[0];
    const bool may_be_unbuilt = contains(variable, "CUDA") || contains(variable, "CUPTI");
    EXPECT_TRUE(may_be_unbuilt || contains(declared, "  " + variable + ',')) << variable;
  }
}

}  // namespace
}  // namespace kp::test
