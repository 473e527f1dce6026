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

Status CannotRun(const std::string& program, int error) {
  return {Code::kUnavailable,
          "cannot run " + program + ": " + std::generic_category().message(error)};
}

}  // namespace

Status RunCommand(std::vector<std::string> command, std::chrono::milliseconds timeout,
                  std::string* output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> pipe{};
  if (pipe2(pipe.data(), O_CLOEXEC) != 0) return CannotRun(command[0], errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(pipe[1]);
  const bool answered = error == 0 && ReadOutput(pipe[0], timeout, output);
  close(pipe[0]);
  if (error != 0) return CannotRun(command[0], error);

  if (!answered) kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (answered) return {};
  return {Code::kDeadlineExceeded,
          "no answer from " + command[0] + " in " + std::to_string(timeout.count()) + " ms"};
}

}  // namespace s3e
