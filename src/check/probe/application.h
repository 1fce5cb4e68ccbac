#pragma once

#include "check/probe/question.h"

namespace rota::check::probe {

// Reads every program and library below `root`, which has no link in it, and runs none. Gives:
//  - "link PATH": where it leads, for those that leave the folder;
//  - "outside PATH LIBRARY": the place outside from which PATH's own search path loads it;
//  - "needs MODEL LIBRARY": a file that leaves it to the system's loader;
//  - "unreadable": a file or folder that is closed to the caller, if there is one;
//  - "programs": how many it read.
Result<Facts> scan_application(const std::string& root);

}  // namespace rota::check::probe
