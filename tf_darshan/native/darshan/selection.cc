#include "tf_darshan/native/darshan/selection.h"

namespace tf_darshan {
namespace {

const DarshanLibrary* Running(const DarshanLibrary* library) {
  if (library != nullptr && !library->is_running()) {
    throw DarshanError(library->path() + " was shut down, or lost its state in a fork");
  }
  return library;
}

}  // namespace

EngineChoice ChooseEngine(const DarshanSearch& search) {
  if (!search.wanted) return {nullptr, "The engine setting is builtin."};
  try {
    if (const DarshanLibrary* library = Running(DarshanLibrary::Preloaded(search.mpi_may_follow))) {
      return {library, "Darshan was already loaded, from " + library->path() + "."};
    }
  } catch (const DarshanError& error) {
    return {nullptr, std::string("The preloaded Darshan cannot be used: ") + error.what() + "."};
  }
  if (search.candidates.empty()) {
    return {nullptr, "Darshan is neither loaded nor named by the library setting."};
  }
  std::string first_error;
  std::string tried;
  for (const std::string& candidate : search.candidates) {
    tried += (tried.empty() ? "" : ", ") + candidate;
    try {
      if (const DarshanLibrary* library = Running(DarshanLibrary::Open(candidate))) {
        return {library, "Darshan was loaded from " + library->path() + "."};
      }
    } catch (const DarshanError& error) {
      if (first_error.empty()) first_error = error.what();
    }
  }
  if (!first_error.empty()) return {nullptr, "Darshan cannot be used: " + first_error + "."};
  return {nullptr, "No Darshan library was found (looked for " + tried + ")."};
}

}  // namespace tf_darshan
