#include "runtime/head/loader.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace kp {
namespace {

// Kokkos never puts a list given by flag into the environment.
std::string library_list(const std::vector<std::string>& command) {
  for (auto word = command.rbegin(); word != command.rend(); ++word) {
    for (const std::string_view flag : {"--kokkos-tools-libs=", "--kokkos-tools-library="}) {
      if (starts_with(*word, flag)) return word->substr(flag.size());
    }
  }
  for (const char* variable : {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}) {
    const char* list = std::getenv(variable);
    if (list != nullptr && *list != '\0') return list;
  }
  return {};
}

/// A bare name is looked for beside this library, then beside what a link to it points at.
std::string resolved(const std::string& entry) {
  Dl_info self{};
  if (contains(entry, "/") || dladdr(&kSourceDigest, &self) == 0) return entry;
  std::error_code ignored;
  const std::filesystem::path as_opened = self.dli_fname;
  for (const auto& file : {as_opened, std::filesystem::canonical(as_opened, ignored)}) {
    const std::filesystem::path beside = file.parent_path() / entry;
    if (file.has_parent_path() && access(beside.c_str(), F_OK) == 0) return beside.string();
  }
  return entry;
}

void* handle_if_loaded(const std::string& entry) {
  return dlopen(resolved(entry).c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

bool is_this_library(const std::string& entry) {
  void* handle = handle_if_loaded(entry);
  return handle != nullptr && library_in(handle) == kp_library_v1();
}

bool has_tuning_callbacks(const std::string& entry) {
  void* handle = handle_if_loaded(entry);
  return handle != nullptr && dlsym(handle, kTunersSymbol) != nullptr;
}

std::string names_in(const Library& library) {
  std::vector<std::string> names;
  for (const ToolDefinition* tool : library.definitions()) names.emplace_back(tool->spec.name);
  return joined(names, ", ");
}

class Loader {
 public:
  Loader(RunState& run, const TakeTool& take) : run_(run), take_(take) {}

  void load_list(int sequence) {
    entries_ = split(library_list(run_.process.command), ";");
    current_ = static_cast<std::size_t>(sequence);
    if (current_ >= entries_.size() || !is_this_library(entries_[current_])) {
      current_ = static_cast<std::size_t>(
          std::find_if(entries_.begin(), entries_.end(), is_this_library) - entries_.begin());
    }
    // A list without us is stale: the program chose its tool from code.
    sequence_offset_ = sequence - static_cast<int>(current_);
    hears_tuning_ = current_ == 0 && !entries_.empty() && has_tuning_callbacks(entries_[0]);
    take_native(*kp_library_v1());
    for (++current_; current_ < entries_.size(); ++current_) load_entry();
    if (hears_tuning_ && tuner_.empty()) {
      run_.warnings.warn("no tuner",
                         "{} is followed by no tuner, but a Kokkos with tuning now takes one to be "
                         "there, and may pick other team and tile sizes.",
                         in_quotes(entries_[0]));
    }
  }

  void take_native(const Library& library,
                   const std::optional<std::string>& selection = std::nullopt) {
    std::vector<const ToolDefinition*> tools;
    if (library.is_single) {
      const auto names = split(selection.value_or(run_.settings.text(kSelect)), ";,");
      if (names.empty()) {
        run_.warnings.warn("no selection", "{} names no tool, so none runs. The tools are: {}.",
                           kSelect.variable, names_in(library));
      }
      for (const std::string& name : names) {
        if (const ToolDefinition* tool = library.find(name)) {
          tools.push_back(tool);
        } else {
          run_.warnings.warn("select " + name,
                             "{} names {}, which is no tool; skipping it. The tools are: {}.",
                             kSelect.variable, in_quotes(name), names_in(library));
        }
      }
    } else {
      tools = library.definitions();
    }

    int sequence = static_cast<int>(current_) + sequence_offset_;
    for (std::size_t i = 0; i < tools.size(); ++i) {
      const std::string next =
          i + 1 < tools.size() ? std::string(tools[i + 1]->spec.name) : next_entry();
      take_({std::string(tools[i]->spec.name), tools[i], {}, sequence++, next});
    }
  }

 private:
  std::string next_entry() const {
    return current_ + 1 < entries_.size() ? entries_[current_ + 1] : std::string();
  }

  void load_entry() {
    const std::string& entry = entries_[current_];
    void* handle = dlopen(resolved(entry).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      const std::string reason = printable(dlerror());
      return run_.warnings.warn("load " + entry,
                                "cannot load {} ({}); the other tools run without it.",
                                in_quotes(entry), reason);
    }
    const Library* library = library_in(handle);
    if (library != nullptr && library->is_from_this_build()) {
      take_native(*library);
    } else {
      take_foreign(handle);
      if (library != nullptr) current_ = entries_.size();  // Another build serves the rest itself.
    }
  }

  // A variable has room for only one tuner's data, and a value can have only one author.
  TuningCallbacks tuning_for(const std::string& entry, const TuningCallbacks& offered) {
    if (offered.request_values == nullptr) return {};
    if (hears_tuning_ && tuner_.empty()) {
      tuner_ = entry;
      return offered;
    }
    run_.warnings.warn("tuning " + entry, "{} gets no tuning callbacks; {}.", in_quotes(entry),
                       hears_tuning_ ? "they go to " + in_quotes(tuner_)
                                     : "put kp_tuning_chain.so first in the list for those");
    return {};
  }

  void take_foreign(void* handle) {
    const std::string& entry = entries_[current_];
    if (std::count(foreign_handles_.begin(), foreign_handles_.end(), handle) != 0) {
      return run_.warnings.warn("twice " + entry, "{} is listed twice; it runs once.",
                                in_quotes(entry));
    }
    foreign_handles_.push_back(handle);

    bool has_callbacks = false;
    const auto find = [&](const char* symbol) {
      void* address = dlsym(handle, symbol);
      has_callbacks = has_callbacks || address != nullptr;
      return address;
    };
    const Callbacks callbacks = Callbacks::found_by(find);
    const TuningCallbacks tuning = tuning_for(entry, TuningCallbacks::found_by(find));
    if (!has_callbacks) {
      return run_.warnings.warn("load " + entry, "{} has no kokkosp_ function; skipping it.",
                                in_quotes(entry));
    }

    // Some tools open their own successor as they start, and so may that one. It then has its
    // events from them; and if it is one of ours, it serves the rest of the list.
    std::vector<bool> was_loaded(entries_.size());
    for (std::size_t i = current_ + 1; i < entries_.size(); ++i) {
      was_loaded[i] = handle_if_loaded(entries_[i]) != nullptr;
    }
    take_({entry, nullptr, callbacks, static_cast<int>(current_) + sequence_offset_, next_entry(),
           tuning});
    while (current_ + 1 < entries_.size() && !was_loaded[current_ + 1]) {
      void* successor = handle_if_loaded(entries_[current_ + 1]);
      if (successor == nullptr) break;
      current_ = library_in(successor) != nullptr ? entries_.size() : current_ + 1;
    }
  }

  RunState& run_;
  const TakeTool& take_;
  std::vector<std::string> entries_;
  std::size_t current_ = 0;
  int sequence_offset_ = 0;
  std::vector<void*> foreign_handles_;
  bool hears_tuning_ = false;
  std::string tuner_;
};

}  // namespace

void load_tools(RunState& run, int sequence, const std::optional<Selection>& selection,
                const TakeTool& take) {
  Loader loader(run, take);
  selection ? loader.take_native(*kp_library_v1(), selection->names) : loader.load_list(sequence);
}

}  // namespace kp
