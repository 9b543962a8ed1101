// The file that `--html` names.
#include <filesystem>
#include <fstream>

#include "commands/commands.hpp"
#include "inputs/problems.hpp"
#include "render/console.hpp"
#include "render/page.hpp"
#include "runtime/base/file.hpp"

namespace kp {

void refuse_to_overwrite(const std::string& page) {
  std::error_code counts_as_absent;
  if (page.empty() || !std::filesystem::exists(page, counts_as_absent)) return;
  if (std::filesystem::is_regular_file(page, counts_as_absent)) {
    std::string start(1024, '\0');
    std::ifstream(page, std::ios::binary)
        .read(start.data(), static_cast<std::streamsize>(start.size()));
    if (std::filesystem::is_empty(page, counts_as_absent) || is_a_page(start)) return;
  }
  fail("--html would write over {}, which is not a page of kp's; give the page a name of its own",
       in_quotes(page));
}

void write_page(const std::string& page, const std::vector<std::string>& contents) {
  if (const int error = replace_file(page, page_of(contents)); error != 0)
    fail("cannot write {}: {}", printable(page), error_text(error));
  complain("wrote " + printable(page));
}

}  // namespace kp
