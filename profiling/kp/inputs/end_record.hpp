// Makes a profile of what a dying process wrote raw. recorder/end_record.hpp describes the file.
#pragma once

#include <string_view>

#include "formats/profile/profile.hpp"

namespace kp {

struct EndRecordContent {
  /// With its end, and the process's totals if the record has them.
  Profile profile;
  /// False if the process had written its profile before it died.
  bool has_totals = false;
};

/// Throws std::runtime_error with the cause.
EndRecordContent read_end_record(std::string_view text);

}  // namespace kp
