#include <regex>

#include "kp/support.hpp"

namespace kp::test {
namespace {

/// What bash offers for the last of `words`.
std::vector<std::string> completions(const std::vector<std::string>& words) {
  std::vector<std::string> command{
      "bash", "-c",
      R"sh(eval "$("$0" completion)"; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _kp; echo "${COMPREPLY[@]}")sh",
      program("kp")};
  command.insert(command.end(), words.begin(), words.end());
  const Outcome run = Job().run(command);
  EXPECT_TRUE(is_clean(run));
  return split(run.out, " \n");
}

TEST(Completion, OffersCommandsFlagsChoicesToolsAndPrograms) {
  EXPECT_THAT(completions({"r"}), ElementsAre("run", "report"));
  EXPECT_THAT(completions({"run", "--no"}), ElementsAre("--no-mpi", "--no-lines"));
  EXPECT_THAT(completions({"diff", "a", "b", "--format", ""}),
              ElementsAre("text", "json", "markdown"));
  EXPECT_THAT(completions({"run", "--tools", "sampler,memory-e"}),
              ElementsAre("sampler,memory-events"));
  EXPECT_THAT(completions({"check", "--", "printen"}), Contains("printenv"));
}

TEST(Completion, LeavesFilesAndTheProgramsOwnFlagsToTheShell) {
  EXPECT_THAT(completions({"report", ""}), IsEmpty());
  EXPECT_THAT(completions({"run", "--", "./app", "--no"}), IsEmpty());
}

TEST(ManPage, RendersCleanlyAndHasEveryFlagOfEveryCommand) {
  const Folder folder;
  const std::string file = folder.write("kp.1", kp(folder, {"manual"}).out);
  const Outcome page = Job().run({"groff", "-ww", "-man", "-Tascii", "-P-cbou", "-rLL=200n", file});
  ASSERT_TRUE(is_clean(page));
  EXPECT_THAT(page.out,
              AllOf(HasSubstr("kp diff before after"), HasSubstr("--format text|json|markdown"),
                    HasSubstr("kp run -- ./app input.txt")));
  const std::regex flag("--[a-z-]+");
  for (const std::string command : {"run", "report", "diff", "scale", "watch", "check"}) {
    const std::string help = replaced(kp(folder, {command, "--help"}).out, "--help", "");
    const std::string from_there = page.out.substr(page.out.find("\n   kp " + command) + 1);
    const std::string section = from_there.substr(0, from_there.find("\n   kp "));
    for (std::sregex_iterator it(help.begin(), help.begin() + help.find("Examples:"), flag), end;
         it != end; ++it)
      EXPECT_THAT(section, HasSubstr(it->str())) << command;
  }
}

}  // namespace
}  // namespace kp::test
