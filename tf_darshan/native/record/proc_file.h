#ifndef TF_DARSHAN_NATIVE_RECORD_PROC_FILE_H_
#define TF_DARSHAN_NATIVE_RECORD_PROC_FILE_H_

#include <sstream>
#include <string>

namespace tf_darshan {

// The text of a file in /proc; empty if it cannot be opened.
//
// It is read by system calls. A preloaded Darshan would see an ifstream's descriptor opened but
// not closed, and put the job's next file with that number down to this one.
std::istringstream ReadProcFile(const std::string& path);

}  // namespace tf_darshan

#endif  // TF_DARSHAN_NATIVE_RECORD_PROC_FILE_H_
