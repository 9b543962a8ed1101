#include "render/console.hpp"

#include <unistd.h>

#include <cerrno>
#include <stdexcept>

#include "render/document.hpp"
#include "runtime/base/file.hpp"
#include "runtime/base/text.hpp"

namespace kp {

void print(std::string_view text) {
  const int error = write_to(stdout, text);
  if (error != 0 && error != EPIPE)
    throw std::runtime_error("cannot write the output: " + error_text(error));
}

void print_document(const Document& document, std::string_view format) {
  print(format == "markdown" ? markdown_of(document) : terminal_text(document, STDOUT_FILENO));
}

void complain(const std::string& text) { write_to(stderr, "kp: " + text + '\n'); }

bool complain_of(const std::vector<std::string>& problems) {
  for (const std::string& problem : problems) complain("cannot read " + problem);
  return problems.empty();
}

}  // namespace kp
