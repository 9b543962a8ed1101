/* An outside tool in C. It listens to the counters of all other tools, and prints the highest
 * reading of each with the region that the program was in. */
#include <inttypes.h>
#include <kp_tools.h>
#include <stdio.h>

enum { kMostCounters = 16, kLongestName = 64 };

struct Peak {
  char name[kLongestName];
  double value;
  const char* region;
};

static const struct kp_tools_v1* tools;
static struct Peak peaks[kMostCounters];
static int peak_count;

/* Listeners run one at a time, so this needs no lock. */
static void note_reading(void* context, const struct kp_counter_v1* counter) {
  int index = 0;
  (void)context;
  while (index < peak_count && strncmp(peaks[index].name, counter->name, kLongestName - 1) != 0) {
    ++index;
  }
  if (index == kMostCounters || (index < peak_count && counter->value <= peaks[index].value))
    return;
  if (index == peak_count) snprintf(peaks[peak_count++].name, kLongestName, "%s", counter->name);
  peaks[index].value = counter->value;
  peaks[index].region = tools->current_region();
}

void kokkosp_init_library(int sequence, uint64_t version, uint32_t device_count, void* devices) {
  (void)sequence, (void)version, (void)device_count, (void)devices;
  tools = kp_tools();
  tools->listen_to_counters(note_reading, NULL);
}

void kokkosp_finalize_library(void) {
  uint64_t samples = 0;
  for (int index = 0; index < peak_count; ++index) {
    printf("%s peaked at %.0f in \"%s\"\n", peaks[index].name, peaks[index].value,
           peaks[index].region);
  }
  if (tools->call_service("heap-sampler/samples/1", &samples) == 0) {
    printf("the heap was sampled %" PRIu64 " times\n", samples);
  }
}
