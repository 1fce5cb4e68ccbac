#include "client/pbs_chunks.h"

#include <algorithm>

#include "client/option_parser.h"
#include "client/pbs_values.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::client {
namespace {

template <typename Target>
Result<void> read_chunk_count(Target& target, std::string_view name, std::string_view value,
                              std::uint32_t least) {
  const Result<std::uint32_t> count = parse_count(value, least);
  if (!count) return fail("in {}={}, {}", printable(name), printable(value), count.error().message);
  target = *count;
  return {};
}

bool is_word_of(std::string_view word, std::string_view list) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

Result<void> read_node_property(PbsChunks& part, std::string_view word) {
  const std::size_t equals = word.find('=');
  const std::string name = lower_case(word.substr(0, equals));
  if (equals == std::string_view::npos) {
    if (word.empty()) return fail("there is a spare colon; remove it");
    const bool gpu_mode =
        is_word_of(name, "default shared exclusive_process exclusive_thread reseterr");
    (gpu_mode ? part.idle_words : part.each.features).emplace_back(word);
    return {};
  }
  const std::string_view value = word.substr(equals + 1);
  if (name == "gpus") return read_chunk_count(part.each.gpus, name, value, 0);
  if (name == "ppn") {
    Result<void> read = read_chunk_count(part.each.cpus, name, value, 1);
    part.each.ranks = part.each.cpus;
    return read;
  }
  if (is_word_of(name, "walltime mem pmem vmem pvmem cput file feature")) {
    return fail("{} is a resource of its own; put a comma before it, not a colon", name);
  }
  return fail("Rota does not support {} for a node{}", in_quotes(name),
              suggestion(name, {"ppn", "gpus"}));
}

Result<void> read_part_count(PbsChunks& part, std::string_view word) {
  if (parse_unsigned(word) == 0U) return fail("a job needs at least one node; ask for 1");
  return parse_count(word).map([&part](std::uint32_t count) { part.count = count; });
}

bool looks_like_count(std::string_view word) {
  return word.find_first_not_of("-0123456789") == std::string_view::npos;
}

Result<PbsChunks> read_nodes_part(std::string_view text) {
  PbsChunks part;
  const std::vector<std::string_view> words = split(text, ':');
  const bool opens = words.front().find('=') == std::string_view::npos;
  if (opens && !looks_like_count(words.front())) {
    part.hosts.emplace_back(words.front());
  } else if (auto read = opens ? read_part_count(part, words.front()) : Result<void>{}; !read) {
    return pass_on(read);
  }
  for (std::size_t at = opens ? 1 : 0; at < words.size(); ++at) {
    if (auto read = read_node_property(part, words[at]); !read) return pass_on(read);
  }
  return part;
}

Result<PbsChunks> read_select_part(std::string_view text) {
  PbsChunks part;
  bool first = true;
  for (const std::string_view word : split(text, ':')) {
    const std::size_t equals = word.find('=');
    Result<void> read;
    if (equals != std::string_view::npos) {
      read = add_to_chunk(part, lower_case(word.substr(0, equals)), word.substr(equals + 1));
    } else if (first) {
      read = read_part_count(part, word);
    } else {
      read = fail("{} is not NAME=VALUE; write a chunk as in 2:ncpus=4:mem=8gb", in_quotes(word));
    }
    if (!read) return pass_on(read);
    first = false;
  }
  return part;
}

Result<PbsChunks> read_like_parts(std::string_view text,
                                  Result<PbsChunks> (*read_part)(std::string_view)) {
  PbsChunks all{.count = 0};
  for (const std::string_view piece : split(text, '+')) {
    Result<PbsChunks> part = read_part(piece);
    if (!part) return part;
    std::ranges::sort(part->each.features);
    if (all.count > 0 && part->each != all.each) {
      return fail(
          "Rota gives all parts of a job the same, but {} differs from the first; ask for "
          "the most that one needs in each",
          in_quotes(piece));
    }
    all.each = std::move(part->each);
    all.count += part->count;
    if (all.count > kMaxCount) return fail("the parts are past the limit of {}", kMaxCount);
    // So that the count of hosts tells whether every part names one.
    const std::size_t copies = part->hosts.empty() ? 0 : part->count;
    if (all.hosts.size() + copies > kMaxHostListNames) return fail("too many parts name a host");
    if (copies > 0) all.hosts.insert(all.hosts.end(), copies, part->hosts.front());
    all.idle_words = std::move(part->idle_words);
  }
  return all;
}

}  // namespace

Result<void> add_to_chunk(PbsChunks& chunks, std::string_view name, std::string_view value) {
  PbsChunk& chunk = chunks.each;
  if (name == "ncpus") return read_chunk_count(chunk.cpus, name, value, 1);
  if (name == "mpiprocs") return read_chunk_count(chunk.ranks, name, value, 0);
  if (name == "ompthreads") return read_chunk_count(chunk.threads, name, value, 1);
  if (is_word_of(name, "ngpus gpus naccelerators"))
    return read_chunk_count(chunk.gpus, name, value, 0);
  if (name == "mem" || name == "vmem") {
    return parse_pbs_size(value).map([&](Mebibytes size) {
      if (name == "mem" || chunk.memory == 0) chunk.memory = size;
    });
  }
  if (is_word_of(name, "walltime cput place")) {
    return fail("{} is a resource of the whole job; put a comma before it, not a colon", name);
  }
  if (value.empty()) return fail("{} has no value; give it one", in_quotes(name));
  const std::string word = lower_case(value);
  if (name == "host" || name == "vnode") {
    chunks.hosts.assign(1, std::string{value});
  } else if (is_digit(value[0]) || word == "false") {
    return fail("Rota does not support {} in a chunk{}", in_quotes(name),
                suggestion(name, {"ncpus", "mpiprocs", "ompthreads", "mem", "ngpus", "host"}));
  } else if (name != "arch" || word != "linux") {
    // A site's own resources, such as bigmem=true or model=rome, describe nodes as features do.
    chunk.features.emplace_back(word == "true" ? name : value);
  }
  return {};
}

Result<PbsChunks> parse_pbs_nodes(std::string_view text) {
  const bool exclusive = text.ends_with("#excl");
  if (exclusive || text.ends_with("#shared")) text = text.substr(0, text.rfind('#'));
  Result<PbsChunks> chunks = read_like_parts(text, read_nodes_part);
  if (chunks) chunks->exclusive = exclusive;
  return chunks;
}

Result<PbsChunks> parse_pbs_select(std::string_view text) {
  return read_like_parts(text, read_select_part);
}

}  // namespace rota::client
