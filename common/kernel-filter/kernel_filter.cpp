#include <algorithm>
#include <unordered_map>

#include "runtime/base/file.hpp"
#include "runtime/tool/tool.hpp"
#include "support/pattern/pattern.hpp"

namespace kp {
namespace {

using Type = Setting::Type;
constexpr Setting kFile{"KOKKOSP_KERNEL_FILTER", Type::text, "",
                        "A file of regular expressions, one a line; kernels that match one pass."};
constexpr Setting kInclude{"KOKKOS_TOOLS_FILTER_INCLUDE", Type::text, "",
                           "One more such expression."};
constexpr Setting kExclude{"KOKKOS_TOOLS_FILTER_EXCLUDE", Type::text, "",
                           "Kernels that match this never pass."};
constexpr Setting kRegion{"KOKKOS_TOOLS_FILTER_REGION", Type::text, "",
                          "Only kernels inside a region that matches this pass."};

class PatternSet {
 public:
  explicit PatternSet(Warnings& warnings) : warnings_(warnings) {}

  bool empty() const { return patterns_.empty(); }

  bool add(const std::string& text, const std::string& source) {
    try {
      patterns_.emplace_back(text);
      return true;
    } catch (const std::runtime_error& error) {
      warnings_.warn("pattern " + source, "{}: skipping the pattern {}: {}", source,
                     in_quotes(text), error.what());
      return false;
    }
  }

  bool matches(std::string_view label) const {
    return std::any_of(patterns_.begin(), patterns_.end(),
                       [&](const Pattern& it) { return it.matches(label, warnings_); });
  }

 private:
  Warnings& warnings_;
  std::vector<Pattern> patterns_;
};

std::string rule() { return std::string(60, '=') + '\n'; }

/// The filter's lines that follow those of the later tools.
class ClosingLines final : public Tool {
 public:
  explicit ClosingLines(const Context& context) : Tool(context) { output().print(rule(), true); }

  void report(const Report& report) override {
    if (!report.is_last()) return;
    output().print(rule() + "KokkosP: Kernel filtering library, finalized.\n" + rule(), true);
  }
};

class KernelFilter final : public Tool {
 public:
  static ToolSpec spec() {
    return {"kernel-filter",
            "Shows the tools after it only the kernels that match",
            {&kFile, &kInclude, &kExclude, &kRegion}};
  }

  explicit KernelFilter(const Context& context) : Tool(context) {
    const std::string file = settings().text(kFile);
    std::string text = rule();
    if (!file.empty())
      text +=
          formatted("KokkosP: Filter File: {}\n{}", printable(file), rule()) + read_patterns(file);
    text += add_setting(kInclude, includes_, "Filter") +
            add_setting(kExclude, excludes_, "Exclude") + add_setting(kRegion, regions_, "Region");

    const bool filters = !includes_.empty() || !excludes_.empty() || !regions_.empty();
    if (filters) wants.gate = Gate::by_path;
    if (!regions_.empty()) wants.events = kRegions;
    wants.to_end_the_chain = !has_input_;
    if (file.empty() && !has_input_) {
      text += "KokkosP: No kernel filtering data provided, disabled from this tool onwards\n";
    } else {
      append(text, "KokkosP: Kernel Filtering is {}\n", filters ? "enabled" : "disabled");
    }
    if (has_input_) {
      append(text, "KokkosP: Next library to call: {}\nKokkosP: Loading child library ..\n",
             printable(context.next_entry));
    } else {
      run().warnings.warn(
          "no patterns",
          "neither {} nor {} gives the filter a pattern, so the tools after it do not run.",
          kFile.variable, kInclude.variable);
    }
    output().print(text);
  }

  bool passes_path(const Path& kernel) override {
    const std::lock_guard lock(mutex_);
    return is_picked(kernel) && (regions_.empty() || is_in_region(kernel));
  }

  bool picks_label(Kind kind, std::string_view label) override {
    if (kind == Kind::region) return regions_.matches(label);
    return is_kernel(kind) && (includes_.empty() || includes_.matches(label)) &&
           !excludes_.matches(label);
  }

  std::unique_ptr<Tool> make_closing_part(const Context& context) override {
    return std::make_unique<ClosingLines>(context);
  }

 private:
  // Both return the lines that announce the patterns.
  std::string add_setting(const Setting& setting, PatternSet& set, std::string_view title) {
    const std::string pattern = settings().text(setting);
    if (pattern.empty()) return {};
    has_input_ = true;
    return set.add(pattern, setting.variable)
               ? formatted("KokkosP: {} [{}]\n", title, printable(pattern))
               : "";
  }

  std::string read_patterns(const std::string& path) {
    FileContent file = read_file(path, 1U << 20U);
    if (file.bytes.find('\0') != std::string::npos) file.error = "it is not text in UTF-8";
    if (!file.error.empty()) {
      has_input_ = true;
      run().warnings.warn("filter file", "cannot read the filter file {}: {}; it filters nothing.",
                          in_quotes(path), file.error);
      return {};
    }
    std::string_view rest = file.bytes;
    if (starts_with(rest, "\xef\xbb\xbf")) rest.remove_prefix(3);
    std::string announced;
    for (int number = 1; !rest.empty(); ++number) {
      const std::string line(rest.substr(0, rest.find_first_of("\r\n")));
      rest.remove_prefix(line.size());
      rest.remove_prefix(starts_with(rest, "\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
      // Blanks round a pattern may be a slip or a part of the label, so both readings pass.
      const std::string_view plain = trimmed(line);
      if (plain.empty()) continue;
      has_input_ = true;
      if (!includes_.add(line, formatted("{}, line {}", printable(path), number))) continue;
      if (plain != line && !ends_with(plain, "\\"))
        includes_.add(std::string(plain), printable(path));
      append(announced, "KokkosP: Filter [{}]\n", printable(plain));
    }
    return announced;
  }

  bool is_picked(const Path& path) {
    if (path.is_folded()) return path.folding == Folding::picked;
    auto& known = path.kind == Kind::region ? picked_regions_ : picked_kernels_;
    const auto [entry, is_new] = known.try_emplace(path.label(), false);
    if (is_new) entry->second = picks_label(path.kind, path.label());
    return entry->second;
  }

  bool is_in_region(const Path& kernel) {
    std::vector<const Path*> unknown;
    const Path* path = kernel.parent;
    for (; path != nullptr && inside_.count(path) == 0; path = path->parent)
      unknown.push_back(path);
    bool inside = path != nullptr && inside_[path];
    for (auto outer = unknown.rbegin(); outer != unknown.rend(); ++outer) {
      inside = inside || ((*outer)->kind == Kind::region && is_picked(**outer));
      inside_[*outer] = inside;
    }
    return inside;
  }

  PatternSet includes_{run().warnings};
  PatternSet excludes_{run().warnings};
  PatternSet regions_{run().warnings};
  // Paths' labels last as long as the run.
  std::unordered_map<std::string_view, bool> picked_kernels_;
  std::unordered_map<std::string_view, bool> picked_regions_;
  std::unordered_map<const Path*, bool> inside_;
  bool has_input_ = false;
  std::mutex mutex_;
};

}  // namespace
}  // namespace kp

KP_DEFINE_TOOL(kp::KernelFilter)
