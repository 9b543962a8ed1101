#pragma once

#define INTEL_ITTNOTIFY_API_PRIVATE  // For __itt_api_version.
#include <ittnotify.h>

#include "support/connector/connector.hpp"

namespace kp {

/// An ITT frame for each kernel.
class IttConnector : public DomainConnector<__itt_domain*> {
 protected:
  explicit IttConnector(const Context& context)
      : DomainConnector(context, "VTune Analyzer Connector", "VTune Connector") {
    __itt_api_version();  // Looks for a collector, and leaves null what that does not take.
    if (__itt_frame_begin_v3_ptr != nullptr) connect();
  }

  __itt_domain* make_domain(const std::string& name) override {
    return __itt_domain_create(name.c_str());
  }

  // Ids keep apart the frames of threads that run one kernel at the same time.
  void enter(__itt_domain* domain, const Frame& kernel) override {
    if (domain == nullptr) return;
    __itt_id id = __itt_id_make(kernel.thread, kernel.id);
    __itt_id_create(domain, id);
    __itt_frame_begin_v3(domain, &id);
  }

  void leave(__itt_domain* domain, const Frame& kernel) override {
    if (domain == nullptr) return;
    __itt_id id = __itt_id_make(kernel.thread, kernel.id);
    __itt_frame_end_v3(domain, &id);
    __itt_id_destroy(domain, id);
  }
};

}  // namespace kp
