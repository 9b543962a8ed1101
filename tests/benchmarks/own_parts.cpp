// Holds each hand-written container and writer against the library's that it stands in for.
#include <benchmark/benchmark.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>
#include <unordered_map>

#include "formats/json/writer.hpp"
#include "runtime/base/digits.hpp"
#include "runtime/base/hash_index.hpp"
#include "runtime/base/spin_lock.hpp"
#include "runtime/state/memory.hpp"

namespace kp {
namespace {

/// With the argument 1 it runs `ours`, and with 0 `standard`. Both get the number of the turn.
template <class Ours, class Standard>
void compare(benchmark::State& state, Ours ours, Standard standard) {
  std::size_t turn = 0;
  const auto repeat = [&](auto work) {
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(work(++turn));
  };
  state.range(0) == 1 ? repeat(ours) : repeat(standard);
}

void hash_index_against_unordered_map(benchmark::State& state) {
  std::vector<std::string> labels(64);
  for (std::size_t i = 0; i < labels.size(); ++i)
    labels[i] = formatted("Application::Solver::kernel_{:012}", i);
  HashIndex<const std::string*> index;
  std::unordered_map<std::string, int> map;
  compare(
      state,
      [&](std::size_t turn) {
        const std::string_view label = labels[turn % 64];
        const auto matches = [&](const std::string* known) { return *known == label; };
        return index.find_or_add(hash_of(label), matches, [&] { return &labels[turn % 64]; }).first;
      },
      [&](std::size_t turn) { return map[std::string(labels[turn % 64])]; });
}

void block_table_against_unordered_map(benchmark::State& state) {
  static std::array<std::array<char, 4096>, 1064> memory;
  BlockTable table;
  std::unordered_map<const void*, Block> map;
  for (std::size_t i = 64; i < memory.size(); ++i)
    table.insert(map[&memory[i]] = {&memory[i], 1, i, {}});
  compare(
      state,
      [&](std::size_t turn) {
        table.insert({&memory[turn % 64], 1, turn, {}});
        return table.take(&memory[turn % 64]).has_value();
      },
      [&](std::size_t turn) {
        map[&memory[turn % 64]] = {&memory[turn % 64], 1, turn, {}};
        return map.erase(&memory[turn % 64]);
      });
}

void cursor_against_fmt(benchmark::State& state) {
  std::string row(100, ' ');
  compare(
      state,
      [&](std::size_t turn) {
        return Cursor(row.data())
            .seconds(static_cast<std::int64_t>(turn) * 999)
            .put(" ")
            .megabytes(turn * 99)
            .at();
      },
      [&](std::size_t turn) {
        row.clear();
        append(row, "{:f} {:.1f}", static_cast<double>(turn) * 999e-9,
               static_cast<double>(turn) * 99 / (1U << 20U));
        return row.data();
      });
}

void spin_lock_against_mutex(benchmark::State& state) {
  std::thread([] {}).join();  // The C library's locks are cheaper until there has been a thread.
  SpinLock ours;
  std::mutex standard;
  const auto under = [](auto& lock) {
    return [&lock](std::size_t turn) {
      const std::lock_guard guard(lock);
      return turn;
    };
  };
  compare(state, under(ours), under(standard));
}

void json_writer_against_a_document(benchmark::State& state) {
  const std::vector<double> times(1000, 0.123456789);
  compare(
      state,
      [&](std::size_t turn) {
        JsonWriter json;
        json.objects(times, [&](double time) {
          json.field("name", "kernel").field("calls", turn).field("time", time);
        });
        return json.take();
      },
      [&](std::size_t turn) {
        nlohmann::json json;
        for (const double time : times)
          json.push_back({{"name", "kernel"}, {"calls", turn}, {"time", time}});
        return json.dump();
      });
}

BENCHMARK(hash_index_against_unordered_map)->ArgName("ours")->DenseRange(0, 1);
BENCHMARK(block_table_against_unordered_map)->ArgName("ours")->DenseRange(0, 1);
BENCHMARK(cursor_against_fmt)->ArgName("ours")->DenseRange(0, 1);
BENCHMARK(spin_lock_against_mutex)->ArgName("ours")->DenseRange(0, 1);
BENCHMARK(json_writer_against_a_document)->ArgName("ours")->DenseRange(0, 1);

}  // namespace
}  // namespace kp

BENCHMARK_MAIN();
