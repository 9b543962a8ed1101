// What kp diff and kp scale say, for people and for scripts.
#pragma once

#include "render/document.hpp"
#include "studies/diff.hpp"
#include "studies/scaling.hpp"

namespace kp {

/// The text has all programs in one document, and the page one for each.
std::vector<Document> documents_of(const Diff& diff, const Document& blank);
std::string json_of(const Diff& diff);
/// How it ended, with the rank and the region.
std::string cause_of(const Unfinished& run);
void write_differential_graph(JsonWriter& json, const Comparison& comparison, bool judges_times);

void show_scaling(Document& out, const Scaling& scaling);
std::string json_of(const Scaling& scaling);
std::string csv_of(const Scaling& scaling);

}  // namespace kp
