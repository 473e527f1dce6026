// An empty folder for one test.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_SCRATCH_FOLDER_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_SCRATCH_FOLDER_H_

#include <cstdlib>
#include <filesystem>
#include <string>

#include "gtest/gtest.h"

namespace s3e {

class ScratchFolder {
 public:
  ScratchFolder() : path_(testing::TempDir() + "scratch-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_SCRATCH_FOLDER_H_
