// The sizes past which input is refused. docs/limits.md states them for users.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace rota {

inline constexpr std::size_t kMaxScriptBytes = std::size_t{8} << 20U;
inline constexpr std::size_t kMaxEnvironmentBytes = std::size_t{4} << 20U;  // With the arguments.
inline constexpr std::size_t kMaxStageInBytes = std::size_t{8} << 20U;      // With the script.
inline constexpr std::size_t kMaxMessageBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kMaxNameBytes = 1024;  // A job's name or comment.
inline constexpr std::size_t kMaxPathBytes = 4096;
inline constexpr std::size_t kMaxDependencies = 10'000;
inline constexpr std::size_t kMaxHostListNames = 200'000;
inline constexpr std::uint32_t kMaxArrayTasks = 4'000'000;
inline constexpr std::uint32_t kMaxArrayIndex = 2'000'000'000;
inline constexpr std::uint32_t kMaxCount = 10'000'000;  // Nodes, tasks, CPUs, GPUs or licences.
inline constexpr std::int64_t kMaxMemoryMib = std::int64_t{1} << 32U;
inline constexpr std::chrono::days kMaxDuration{3650};

}  // namespace rota
