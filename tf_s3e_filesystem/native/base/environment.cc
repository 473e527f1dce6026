#include "tf_s3e_filesystem/native/base/environment.h"

#include <utility>

#include "tf_s3e_filesystem/native/base/inherited.h"

namespace s3e {
namespace {

struct Environment {
  std::map<std::string, std::string> variables;
};

}  // namespace

void SetVariable(const std::string& name, std::optional<std::string> value) {
  const Inherited<Environment> environment;
  environment->variables.erase(name);
  if (value) environment->variables.emplace(name, *std::move(value));
}

std::map<std::string, std::string> Variables() { return Inherited<Environment>()->variables; }

}  // namespace s3e
