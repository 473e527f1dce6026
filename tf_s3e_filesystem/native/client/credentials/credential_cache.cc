#include "tf_s3e_filesystem/native/client/credentials/credential_cache.h"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include "tf_s3e_filesystem/native/client/credentials/command.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// Long enough for a person to type an MFA code.
constexpr seconds kCommandTimeout{120};
// Keeps a burst of failing requests from starting a process each.
constexpr seconds kQuietPeriod{1};

std::string TakeLine(std::string_view* text) {
  const size_t end = std::min(text->find('\n'), text->size());
  std::string line(text->substr(0, end));
  text->remove_prefix(std::min(end + 1, text->size()));
  return line;
}

Status Ask(const std::vector<std::string>& command, Credentials* credentials,
           milliseconds* lifetime) {
  std::string output;
  RETURN_IF_ERROR(RunCommand(command, kCommandTimeout, &output));
  std::string_view rest = output;
  const std::string verdict = TakeLine(&rest);
  if (verdict == "failed") return {Code::kUnauthenticated, std::string(rest)};
  if (verdict == "unavailable") return {Code::kUnavailable, std::string(rest)};
  if (verdict != "ok") {
    return {Code::kUnauthenticated, command.front() + " gave no answer"};
  }
  credentials->access_key = TakeLine(&rest);
  credentials->secret_key = TakeLine(&rest);
  credentials->session_token = TakeLine(&rest);
  constexpr uint64_t kYear = uint64_t{365} * 24 * 3600;
  *lifetime = seconds(std::min(ParseNumber(TakeLine(&rest)).value_or(kYear), kYear));
  return {};
}

}  // namespace

void CredentialCache::Get(Handler handler) {
  std::unique_lock lock(mutex_);
  const auto now = Clock::now();
  const auto usable = now < usable_until_ ? credentials_ : nullptr;
  if (!fetching_ && now >= renew_at_) {
    try {
      std::thread([self = shared_from_this()] { self->Fetch(); }).detach();
      fetching_ = true;
    } catch (const std::system_error& error) {
      failure_ = {Code::kUnavailable, error.what()};
    }
  }
  if (!usable && fetching_) return waiting_.push_back(std::move(handler));
  const Status status = usable ? Status() : failure_;
  lock.unlock();
  handler(status, usable);
}

void CredentialCache::Invalidate(const std::shared_ptr<const Credentials>& refused) {
  const std::lock_guard lock(mutex_);
  if (refused == credentials_ && Clock::now() >= fetched_ + kQuietPeriod) {
    renew_at_ = usable_until_ = {};
  }
}

void CredentialCache::Fetch() {
  auto fresh = std::make_shared<Credentials>();
  milliseconds lifetime{};
  const Status status = Ask(command_, fresh.get(), &lifetime).WithContext("no AWS credentials");

  std::unique_lock lock(mutex_);
  fetching_ = false;
  fetched_ = Clock::now();
  failure_ = status;
  if (status.ok()) {
    credentials_ = fresh;
    // Instance roles offer their next keys five minutes before the end.
    renew_at_ = fetched_ + lifetime - std::min<milliseconds>(lifetime / 2, std::chrono::minutes(4));
    usable_until_ = fetched_ + lifetime - std::min<milliseconds>(lifetime / 8, seconds(30));
  } else {
    // The old keys serve while they last.
    const auto left = std::max(usable_until_ - fetched_, Clock::duration{});
    renew_at_ = fetched_ + std::max<Clock::duration>(left / 8, kQuietPeriod);
  }
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const Handler& handler : waiting) handler(status, fresh);
}

}  // namespace s3e
