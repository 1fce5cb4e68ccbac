// OutputWriter: puts a step's output on the client's stdout and stderr, or in files.
//
// One queue serves every destination, so order holds even where two of them are the same pipe.
// It never blocks on a reader, so signals still get through when the output goes to a pager.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "launch/step_messages.h"
#include "os/poll_set.h"

namespace rota::launch {

class OutputWriter {
 public:
  // With `label`, each line starts with its task's rank.
  OutputWriter(std::uint32_t task_count, bool label);

  // Sends one task's stream to a file. Each path is opened once, however many streams go there.
  Result<void> redirect(std::uint32_t rank, OutputKind kind, const std::string& path, bool append);
  void write(Output output);
  // A line of the client's own, on its stderr.
  void remark(std::string_view line);

  // Writes what it can. Call this before each wait.
  void watch(os::PollSet& events);
  bool empty() const { return queue_.empty(); }
  bool congested() const;
  // After one, everything is dropped.
  const std::optional<Error>& failure() const { return failure_; }
  bool reader_left() const { return reader_left_; }

 private:
  struct Sink {
    int descriptor = -1;
    os::Descriptor owned;
    std::string name;
    bool may_block = true;
    std::optional<std::uint32_t> unfinished;  // The rank whose line has not ended.
  };
  struct Piece {
    Sink* sink = nullptr;
    std::string bytes;
    std::size_t written = 0;
  };

  Sink& add_sink(int descriptor, std::string name);
  std::string labelled(const Sink& sink, const Output& output) const;
  void enqueue(Sink& sink, std::string bytes);
  bool write_some(Piece& piece);

  std::deque<Sink> sinks_;  // stdout, stderr, files.
  std::map<std::string, Sink*> files_;
  std::map<std::pair<std::uint32_t, OutputKind>, Sink*> routes_;
  std::size_t label_width_ = 0;  // 0 is no labels.
  std::deque<Piece> queue_;
  std::size_t queued_bytes_ = 0;
  std::optional<Error> failure_;
  bool reader_left_ = false;
};

}  // namespace rota::launch
