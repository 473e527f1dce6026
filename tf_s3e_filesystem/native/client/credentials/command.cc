#include "tf_s3e_filesystem/native/client/credentials/command.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "tf_s3e_filesystem/native/base/environment.h"

namespace s3e {
namespace {

// A fork by another thread may keep the pipe open, hence the NUL.
bool ReadOutput(int pipe, std::chrono::milliseconds timeout, std::string* output) {
  std::array<char, 4096> chunk{};
  while (output->empty() || output->back() != '\0') {
    pollfd readable{pipe, POLLIN, 0};
    const int ready = poll(&readable, 1, static_cast<int>(timeout.count()));
    if (ready == 0) return false;
    const ssize_t size = ready < 0 ? -1 : read(pipe, chunk.data(), chunk.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return true;
    output->append(chunk.data(), size);
  }
  output->pop_back();
  return true;
}

// As exec takes them. They point into `words`.
std::vector<char*> Pointers(std::vector<std::string>* words) {
  std::vector<char*> pointers;
  pointers.reserve(words->size() + 1);
  for (std::string& word : *words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Status CannotRun(const std::string& program, int error) {
  return {Code::kUnavailable,
          "cannot run " + program + ": " + std::generic_category().message(error)};
}

}  // namespace

Status RunCommand(std::vector<std::string> command, std::chrono::milliseconds timeout,
                  std::string* output) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : Variables()) variables.emplace_back(name).append("=" + value);

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return CannotRun(command[0], errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, command[0].c_str(), &actions, nullptr,
                                Pointers(&command).data(), Pointers(&variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(pipe[1]);
  const bool answered = error == 0 && ReadOutput(pipe[0], timeout, output);
  close(pipe[0]);
  if (error != 0) return CannotRun(command[0], error);

  if (!answered) kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (answered) return {};
  return {Code::kUnavailable,
          "no answer from " + command[0] + " in " + std::to_string(timeout.count()) + " ms"};
}

}  // namespace s3e
