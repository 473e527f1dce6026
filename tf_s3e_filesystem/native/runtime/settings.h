// The settings as Python hands them over, already checked. See _handover.py.

#ifndef TF_S3E_FILESYSTEM_NATIVE_RUNTIME_SETTINGS_H_
#define TF_S3E_FILESYSTEM_NATIVE_RUNTIME_SETTINGS_H_

#include <map>
#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

class Settings {
 public:
  Settings() = default;
  // Names and values in turn, each ending with a NUL. A list repeats its name; an unset value is
  // left out. A name starts with its group: "client.", "read." or "upload.".
  explicit Settings(std::string_view packed);

  // Why the settings cannot be used, or empty.
  std::string Error() const { return Text("error"); }
  ClientConfig Client() const;
  ReadOptions Read() const;
  UploadOptions Upload() const;

  bool SameGroup(const Settings& other, const std::string& group) const;

 private:
  bool Has(const std::string& name) const { return values_.count(name) > 0; }
  std::string Text(const std::string& name) const;
  uint64_t Number(const std::string& name) const;
  std::vector<std::string> List(const std::string& name) const;
  Headers HeadersAt(const std::string& name) const;
  Origin OriginAt(const std::string& name) const;

  std::multimap<std::string, std::string> values_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_RUNTIME_SETTINGS_H_
