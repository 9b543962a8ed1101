// Holds the table of calls against what each MPI exports.
#include <regex>

#include "support/mpi/calls.hpp"
#include "under_mpi.hpp"

namespace kp::test {
namespace {

/// Calls that neither wait for another process nor move data to one or to a file.
const std::regex& harmless() {
  static const std::regex pattern(joined(
      {// They start and end MPI, outside Kokkos's life. Programs look for them to learn if MPI is
       // there.
       "Init|Init_thread|Initialized|Finalize|Finalized",
       // Local objects, and questions about the library.
       "(Type|Group|Info|Op|Status|Errhandler|Keyval|Attr|Aint|Abi|T|Grequest|Error)_.*",
       "(Add|Remove)_error_(class|code|string)|.*_(c2f|f2c|fromint|toint)",
       "(Comm|Win|File|Session)_(get|set|call)_errhandler",
       "(Comm|Win)_((get|set|delete)_attr|(create|free)_keyval|(get|set)_name|get_info)",
       "Get_(address|count|elements|elements_x|(library_)?version|processor_name|hw_resource_info)",
       "Address|Is_thread_main|Query_thread|Pcontrol|Wtime|Wtick|Test_cancelled|Register_datarep",
       "Comm_(compare|get_parent|group|rank|size|remote_group|remote_size|test_inter)",
       "Cart_(coords|get|map|rank|shift)|Cartdim_get|Dims_create|Topo_test|Graph_(get|map)",
       "(Graph|Dist_graph)_neighbors(_count)?|Graphdims_get|Win_(get_group|shared_query)",
       "File_get_(amode|atomicity|byte_offset|group|info|position|type_extent|view)",
       "Session_(get_(info|nth_pset|num_psets|pset_info)|set_info)|(Open|Close)_port",
       // Work on the process's own memory.
       "(Alloc|Free)_mem|Win_(attach|detach)|Reduce_local|(Pack|Unpack)(_external)?(_size)?",
       "Buffer_attach|(Comm|Session)_attach_buffer",
       // They return at once, and the wait for their request is measured.
       "Cancel|Buffer_iflush|(Comm|Session)_iflush_buffer"},
      "|"));
  return pattern;
}

TEST_P(UnderMpi, EachCallThatItExportsIsWrappedOrHarmless) {
  const std::string library = read(test_file("library_of_" + GetParam()));
  const Outcome symbols = Job().run({"nm", "--dynamic", "--defined-only", library});
  std::vector<std::string> wrapped;
  std::vector<std::string> forgotten;
  for (const std::string& line : lines_with(symbols.out, " PMPI_")) {
    const std::string name = line.substr(line.find(" PMPI_") + 2);
    const std::string stem = name.substr(4, name.size() - (ends_with(name, "_c") ? 6 : 4));
    if (mpi::call_named(name) != nullptr) {
      wrapped.push_back(name);
    } else if (!std::regex_match(stem, harmless())) {
      forgotten.push_back(name);
    }
  }
  EXPECT_THAT(forgotten, IsEmpty());
  EXPECT_GT(wrapped.size(), 150U) << symbols.err;
  if (starts_with(GetParam(), "mpich5")) {
    EXPECT_THAT(wrapped, SizeIs(mpi::kTable.size()));
  }
}

}  // namespace
}  // namespace kp::test
