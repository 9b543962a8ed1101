// A program's report, in each of its forms.
#pragma once

#include "sections/sections.hpp"

namespace kp {

void show_tags(Document& out, const Tags& tags);
/// `notes` are about its files.
void show_report(Document& out, const Program& program, const std::vector<std::string>& notes,
                 Grouping grouping = Grouping::by_region);
std::string json_of(const Analysis& report);
/// The last program's JSON, which holds the others'.
std::string joined_reports(const std::vector<std::string>& programs);
/// For flame-graph tools. `stem` goes under every stack, if it is not empty.
std::string folded_stacks(const ProgramReport& report, Grouping grouping, const std::string& stem);

}  // namespace kp
