// Solves a one-dimensional Poisson problem with Belos's conjugate gradients on Tpetra.
#include <BelosPseudoBlockCGSolMgr.hpp>
#include <BelosTpetraAdapter.hpp>
#include <Tpetra_Core.hpp>
#include <Tpetra_CrsMatrix.hpp>
#include <iostream>

namespace {

using Matrix = Tpetra::CrsMatrix<double>;
using Operator = Tpetra::Operator<double>;
using Vectors = Tpetra::MultiVector<double>;
using Index = Matrix::global_ordinal_type;

int solve(Index size) {
  const auto map = Teuchos::rcp(new Matrix::map_type(size, 0, Tpetra::getDefaultComm()));
  const auto matrix = Teuchos::rcp(new Matrix(map, 3));
  for (Index row = map->getMinGlobalIndex(); row <= map->getMaxGlobalIndex(); ++row) {
    for (Index column = std::max<Index>(row - 1, 0); column <= row + 1 && column < size; ++column) {
      const double value = column == row ? 2.01 : -1;
      matrix->insertGlobalValues(row, 1, &value, &column);
    }
  }
  matrix->fillComplete();
  const auto solution = Teuchos::rcp(new Vectors(map, 1));
  const auto right_side = Teuchos::rcp(new Vectors(map, 1));
  right_side->putScalar(1);

  const auto problem = Teuchos::rcp(
      new Belos::LinearProblem<double, Vectors, Operator>(matrix, solution, right_side));
  problem->setProblem();
  const auto parameters = Teuchos::parameterList();
  parameters->set("Convergence Tolerance", 1e-8);
  Belos::PseudoBlockCGSolMgr<double, Vectors, Operator> solver(problem, parameters);
  return solver.solve() == Belos::Converged ? solver.getNumIters() : -1;
}

}  // namespace

int main(int argc, char** argv) try {
  const Tpetra::ScopeGuard tpetra(&argc, &argv);
  const int iterations = solve(200000);
  if (Tpetra::getDefaultComm()->getRank() == 0) std::cout << "iterations " << iterations << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
