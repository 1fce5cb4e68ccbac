// InputFanout: gives a step's input to each of its tasks on one node.
//
// The fastest reader sets the pace, because a task that never reads must not stop one that does.
// What the others have yet to read waits in a file, used as a ring of kLongestLag bytes. When that
// is full, a task that has read nothing loses its input, and one that reads slowly sets the pace.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "launch/step_messages.h"
#include "os/poll_set.h"

namespace rota::launch {

class InputFanout {
 public:
  static constexpr std::uint64_t kLongestLag = std::uint64_t{256} << 20U;

  InputFanout(std::string directory, std::function<void(std::string)> remark)
      : directory_(std::move(directory)), remark_(std::move(remark)) {}

  // Returns the end that the task reads.
  Result<os::Descriptor> add_reader(std::uint32_t rank);
  // Empty is the end.
  void add_input(std::string_view bytes);
  void watch(os::PollSet& events);
  InputDemand demand();

 private:
  struct Reader {
    std::uint32_t rank = 0;
    os::Descriptor pipe;
    std::uint64_t offset = 0;
    bool reads = false;  // It has taken something out of the pipe.
  };

  static bool has_read(Reader& reader);
  void make_room(std::size_t size);
  Result<void> store(std::string_view bytes);
  void feed(Reader& reader);

  std::string directory_;
  std::function<void(std::string)> remark_;
  std::vector<Reader> readers_;
  os::Descriptor ring_;
  std::uint64_t ring_start_ = 0;  // An offset in the input that lies at the start of the file.
  std::uint64_t total_ = 0;
  bool ended_ = false;
};

}  // namespace rota::launch
