#pragma once

#include "runtime/base/vendor_library.hpp"
#include "support/mpi/constants.hpp"

namespace kp::mpi {

/// The functions that we call in the MPI that `dlsym` finds in `scope`. What it lacks is null.
struct Functions {
  /// Between MPI_Init and MPI_Finalize.
  bool has_world() const {
    int has_begun = 0;
    int has_ended = 0;
    return are_all_found(initialized, finalized) && initialized(&has_begun) == 0 &&
           has_begun != 0 && finalized(&has_ended) == 0 && has_ended == 0;
  }

  FoundSymbol find(const char* symbol, const char* older_symbol = nullptr) {
    FoundSymbol found = find_symbol(scope, symbol);
    if (found.address == nullptr && older_symbol != nullptr)
      found = find_symbol(scope, older_symbol);
    is_whole = is_whole && found.address != nullptr;
    return found;
  }

  void* scope;
  bool is_whole = true;  ///< But for the last two functions.

  int (*initialized)(int*) = find("PMPI_Initialized");
  int (*finalized)(int*) = find("PMPI_Finalized");
  int (*type_size)(Word, std::int64_t*) = find("PMPI_Type_size_c", "PMPI_Type_size_x");
  int (*elements)(Word, Word, std::int64_t*) = find("PMPI_Get_elements_c", "PMPI_Get_elements_x");
  int (*was_cancelled)(Word, int*) = find("PMPI_Test_cancelled");
  int (*test_inter)(Word, int*) = find("PMPI_Comm_test_inter");
  int (*rank)(Word, int*) = find("PMPI_Comm_rank");
  int (*size)(Word, int*) = find("PMPI_Comm_size");
  int (*remote_size)(Word, int*) = find("PMPI_Comm_remote_size");
  int (*group)(Word, Word*) = find("PMPI_Comm_group");
  int (*remote_group)(Word, Word*) = find("PMPI_Comm_remote_group");
  int (*group_rank)(Word, int*) = find("PMPI_Group_rank");
  int (*group_size)(Word, int*) = find("PMPI_Group_size");
  int (*translate)(Word, int, const int*, Word, int*) = find("PMPI_Group_translate_ranks");
  int (*free_group)(Word*) = find("PMPI_Group_free");
  int (*topology)(Word, int*) = find("PMPI_Topo_test");
  int (*dimensions)(Word, int*) = find("PMPI_Cartdim_get");
  int (*shift)(Word, int, int, int*, int*) = find("PMPI_Cart_shift");
  int (*degree)(Word, int, int*) = find("PMPI_Graph_neighbors_count");
  int (*degrees)(Word, int*, int*, int*) = find("PMPI_Dist_graph_neighbors_count");
  int (*probe)(int, int, Word, int*, Word) = find_symbol(scope, "PMPI_Iprobe");
  int (*group_of_set)(Word, const char*, Word*) = find_symbol(scope,
                                                              "PMPI_Group_from_session_pset");
};

}  // namespace kp::mpi
