// Parts of libraries that have no real MPI. Their MPI_Barrier returns ANSWER.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

#ifdef ANSWER
[[gnu::noinline]] int MPI_Barrier(long /*communicator*/) { return ANSWER; }
#elif defined(IS_WEAK)
[[gnu::weak]] int MPI_Barrier(long communicator);
#else
int MPI_Barrier(long communicator);
#endif

#ifdef HAS_PROFILING_INTERFACE
int PMPI_Initialized(int* flag) { return (*flag = 1) - 1; }
int MPI_Send(const void* /*buffer*/, int /*count*/, long /*type*/, int /*to*/, int /*tag*/,
             long /*communicator*/) {
  return 0;
}
#endif

#ifdef IS_WEAK
int answer() { return MPI_Barrier != nullptr ? MPI_Barrier(0) : -1; }
#elif defined(SENDS)
int MPI_Send(const void* buffer, int count, long type, int to, int tag, long communicator);
int answer() { return MPI_Send("", 1, 0, 0, 0, 0) + MPI_Barrier(0); }
#elif !defined(IS_ONLY_NEEDED)
// A tail call, so the return address does not tell whose call it is.
int answer() { return MPI_Barrier(0); }
#endif
}
// NOLINTEND(readability-identifier-naming)
