// The tasks that load one node.
#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <barrier>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <thread>

#include "check/measure/tasks.h"
#include "model/text.h"

namespace rota::check::measure {
namespace {

constexpr std::size_t kTriadPasses = 10;

using Solver = void (*)(const int* order, const int* sides, double* matrix, const int* stride,
                        int* pivots, double* side, const int* side_stride, int* info);

std::vector<int> own_cpus() {
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

// So that the memory which it touches first stays near it.
void stay_on(int cpu) {
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  ::sched_setaffinity(0, sizeof only, &only);
}

void in_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (std::size_t i = 0; i < count; ++i) threads.emplace_back(work, i);
}

double seconds_taken(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

// The matrix by columns, and then the right-hand side. The same on every call.
void fill_system(std::vector<double>& numbers) {
  std::mt19937_64 generator{numbers.size()};
  std::uniform_real_distribution<double> entry{-0.5, 0.5};
  for (double& number : numbers) number = entry(generator);
}

// Infinite if an entry is not a number.
double largest_of(const double* values, std::size_t count) {
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isnan(values[i])) return std::numeric_limits<double>::infinity();
    largest = std::max(largest, std::abs(values[i]));
  }
  return largest;
}

// |Ax - b| / (epsilon (|A| |x| + |b|) n), in the infinity norm.
double scaled_residual(const std::vector<double>& system, const std::vector<double>& solution) {
  const std::size_t order = solution.size();
  const double* side = &system[order * order];
  std::vector<double> error(side, side + order);
  std::vector<double> row_sums(order);
  for (std::size_t column = 0; column < order; ++column) {
    for (std::size_t row = 0; row < order; ++row) {
      error[row] -= system[column * order + row] * solution[column];
      row_sums[row] += std::abs(system[column * order + row]);
    }
  }
  const double scale = largest_of(row_sums.data(), order) * largest_of(solution.data(), order) +
                       largest_of(side, order);
  return largest_of(error.data(), order) /
         (std::numeric_limits<double>::epsilon() / 2 * scale * static_cast<double>(order));
}

}  // namespace

Result<double> memory_bandwidth(std::uint64_t bytes) {
  const std::vector<int> cpus = own_cpus();
  if (cpus.empty()) return fail_errno("sched_getaffinity");
  const std::size_t length = std::max<std::size_t>(bytes / (3 * sizeof(double) * cpus.size()), 1);
  std::barrier together{std::ssize(cpus)};
  std::vector<double> passes(kTriadPasses);
  std::vector<std::ptrdiff_t> wrong(cpus.size());
  in_threads(cpus.size(), [&](std::size_t thread) {
    stay_on(cpus[thread]);
    std::vector<double> numbers(3 * length, 2);
    double* sums = numbers.data();
    const double* left = sums + length;
    const double* right = left + length;
    for (double& pass : passes) {
      together.arrive_and_wait();
      const double taken = seconds_taken([&] {
        for (std::size_t i = 0; i < length; ++i) sums[i] = left[i] + 3 * right[i];
        together.arrive_and_wait();
      });
      if (thread == 0) pass = taken;
    }
    wrong[thread] = std::count_if(sums, sums + length, [](double sum) { return sum != 8; });
  });
  if (std::ranges::max(wrong) > 0) return fail("memory gave back other numbers than were stored");
  // The median, since a first thread that wakes late would make one pass look quick.
  std::ranges::sort(passes);
  return static_cast<double>(3 * sizeof(double) * length * cpus.size()) / passes[kTriadPasses / 2];
}

Result<Solved> solve_systems(int order, std::size_t threads, const Words& libraries) {
  for (const char* name : {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"}) {
    ::setenv(name, "1", 1);
  }
  Solved solved;
  Solver solve = nullptr;
  for (auto name = libraries.begin(); solve == nullptr && name != libraries.end(); ++name) {
    void* library = ::dlopen(name->c_str(), RTLD_NOW);
    if (library != nullptr) solve = reinterpret_cast<Solver>(::dlsym(library, "dgesv_"));
    solved.library = *name;
  }
  if (solve == nullptr) return fail("it has no LAPACK; tried {}", join(libraries, ", "));

  const auto size = static_cast<std::size_t>(order);
  const double flops = (2.0 / 3 * order + 1.5) * order * order;
  std::barrier together{static_cast<std::ptrdiff_t>(threads)};
  std::vector<double> rates(threads);
  std::vector<double> residuals(threads);
  in_threads(threads, [&](std::size_t thread) {
    std::vector<double> system(size * (size + 1));
    std::vector<int> pivots(size);
    fill_system(system);
    const int one = 1;
    int info = 0;
    together.arrive_and_wait();
    rates[thread] = flops / seconds_taken([&] {
                      solve(&order, &one, system.data(), &order, pivots.data(),
                            &system[size * size], &order, &info);
                    });
    const std::vector<double> solution(system.end() - order, system.end());
    fill_system(system);
    residuals[thread] = scaled_residual(system, solution);
  });
  solved.gigaflops = std::accumulate(rates.begin(), rates.end(), 0.0) / 1e9;
  solved.residual = largest_of(residuals.data(), threads);
  return solved;
}

}  // namespace rota::check::measure
