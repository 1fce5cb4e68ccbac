// The probe's topics. Each comment gives the question's `words`; its `more`; and the facts.
#pragma once

#include "check/probe/question.h"

namespace rota::check::probe {

// Gives the hardware, the kernel and the like, under fixed names.
Result<Facts> system_facts(const Question& question);
// Patterns to leave out. Gives each mount point's kind.
Result<Facts> mounts(const Question& question);
// Folders. Gives the bytes of each that is on a file system which outlasts a reboot.
Result<Facts> space(const Question& question);

// Host names. Gives the addresses of each that has some.
Result<Facts> addresses(const Question& question);
// A ring of addresses; a port for each. Gives, for the two after this host's, why it is out of
// reach, or an empty text.
Result<Facts> neighbours(const Question& question);

// Gives "user NAME" with the home, and "group NAME", for those of people.
Result<Facts> people(const Question& question);
// Names as `people` gives them. Gives what this host knows of each.
Result<Facts> accounts(const Question& question);

// Names such as "LP64 libz.so.1". Gives the path of each that the loader would find.
Result<Facts> libraries(const Question& question);
// A folder of versions, a data model and a library. Gives the versions that hold it.
Result<Facts> runtime(const Question& question);
// Names. Gives the path of each that can be run.
Result<Facts> commands(const Question& question);
// A script, then NAME=VALUE; targets, for each of which it runs with $CHECK_TARGET. Gives "STATUS
// OUTPUT" for each target, or for the empty name if there is none.
Result<Facts> script(const Question& question);

// A path. Gives its "text" and whether it is "public", or nothing if it is not there.
Result<Facts> read_text_file(const Question& question);
// A path and a text.
Result<Facts> write_text_file(const Question& question);
// Paths; patterns to leave out. Gives a digest of each folder's own entries, and under the empty
// name one of the paths themselves.
Result<Facts> folders(const Question& question);
// Folders, where one that ends in "/." stands for itself; patterns to leave out. Describes entries.
Result<Facts> files(const Question& question);

// These five take a trial folder, which the first makes and the last removes.
// Leaves a file in it, and gives its name as "mark".
Result<Facts> mark(const Question& question);
// Gives each mark that shows here, with its text.
Result<Facts> marks(const Question& question);
// Rewrites this host's mark, and gives each property that the file system lacks.
Result<Facts> semantics(const Question& question);
// Also the mark of the host that holds a lock, how many try it, and a name for this turn. Gives a
// "problem", or nothing.
Result<Facts> contend_for_lock(const Question& question);
Result<Facts> unmark(const Question& question);

}  // namespace rota::check::probe
