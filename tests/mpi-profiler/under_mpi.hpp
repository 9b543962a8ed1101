// Starts the planted programs under each MPI.
#pragma once

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kp/support.hpp"

namespace kp::test {

inline bool is_from_debian(const std::string& mpi) { return mpi == "openmpi" || mpi == "mpich"; }

inline std::string module_of(const std::string& mpi) {
  return test_file("libplanted_module_" + mpi + ".so");
}

/// On this machine's shared memory. The first word is a scenario, or a program's path.
inline std::vector<std::string> without_kp(const std::string& mpi, int ranks,
                                           std::vector<std::string> words) {
  if (!contains(words[0], "/")) words.insert(words.begin(), test_file("planted_" + mpi));
  if (mpi == "openmpi") return under_mpi(ranks, words);
  std::vector<std::string> launcher =
      split(mpi == "openmpi5" ? "--oversubscribe --allow-run-as-root --bind-to none --mca pml ob1 "
                                "--mca btl self,sm --mca osc sm --mca smsc ^cma "
                                "--prtemca oob_tcp_if_include lo -n"
                              : "-launcher fork -iface lo -genv UCX_TLS self,posix -n",
            " ");
  const std::array<std::string, 2> prefixes{KP_MPICH_5, KP_OPEN_MPI_5};
  launcher.insert(launcher.begin(), mpi == "mpich"
                                        ? "mpiexec.mpich"
                                        : prefixes[mpi == "openmpi5" ? 1 : 0] + "/bin/mpiexec");
  launcher.push_back(std::to_string(ranks));
  words.insert(words.begin(), launcher.begin(), launcher.end());
  return words;
}

inline std::vector<std::string> launch_with(const std::string& mpi, int ranks,
                                            const std::vector<std::string>& words,
                                            std::vector<std::string> options = {}) {
  options.insert(options.end(), {"-o", "."});
  return kp_run(options, without_kp(mpi, ranks, words));
}

class UnderMpi : public ::testing::TestWithParam<std::string> {
 protected:
  // Open MPI 5's launcher takes the loopback only where there is no other interface.
  void SetUp() override {
    if (GetParam() != "openmpi5") return;
    ASSERT_TRUE(unshare(CLONE_NEWNET) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0)
        << "the test needs a network namespace of its own";
    ifreq loopback{{"lo"}, {}};
    loopback.ifr_flags = IFF_UP;
    const int control = socket(AF_INET, SOCK_DGRAM, 0);
    ASSERT_EQ(ioctl(control, SIOCSIFFLAGS, &loopback), 0);
    close(control);
  }

  static std::vector<std::string> launch(int ranks, const std::vector<std::string>& words,
                                         const std::vector<std::string>& options = {}) {
    return launch_with(GetParam(), ranks, words, options);
  }
};

/// Calls and bytes by path, of all its places, for each rank.
inline Json traffic_of(const Outcome& run) {
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.warnings(), IsEmpty());
  EXPECT_THAT(lines(run.out), Each(Not(StartsWith("wrong "))));
  const Json report = json_report(run);
  Json traffic = Json::object();
  for (const Json& call : report["mpi_calls"]) {
    Json& sums = traffic.emplace(call["path"].get<std::string>(), Json{0, 0}).first.value();
    sums[0] = sums[0].get<double>() + call["calls"].get<double>();
    sums[1] = call["bytes"].is_null() ? Json()
                                      : Json(sums[1].get<double>() + call["bytes"].get<double>());
  }
  return traffic;
}

}  // namespace kp::test
