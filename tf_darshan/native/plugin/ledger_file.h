// The memory of a ledger, which other processes can open for as long as its maker lives.
#pragma once

#include <string>

#include "tf_darshan/native/record/ledger.h"

namespace tf_darshan {

// Both throw std::system_error. `path` gets what OpenLedger takes.
Ledger* CreateLedger(const std::string& name, std::string* path);
Ledger* OpenLedger(const std::string& name, const std::string& path);

}  // namespace tf_darshan
