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
// Failing requests must not start a process each. The pause doubles while that does no good.
constexpr seconds kShortestQuiet{1};
constexpr seconds kLongestQuiet{30};

std::string TakeLine(std::string_view* text) {
  const size_t end = std::min(text->find('\n'), text->size());
  std::string line(text->substr(0, end));
  text->remove_prefix(std::min(end + 1, text->size()));
  return line;
}

Status Ask(const std::vector<std::string>& command, bool renewing, Credentials* credentials,
           milliseconds* lifetime) {
  std::string output;
  RETURN_IF_ERROR(RunCommand(command, kCommandTimeout, &output));
  std::string_view rest = output;
  const std::string verdict = TakeLine(&rest);
  if (verdict == "unavailable" || (verdict == "missing" && renewing)) {
    return {Code::kUnavailable, std::string(rest)};
  }
  if (verdict == "failed" || verdict == "missing")
    return {Code::kUnauthenticated, std::string(rest)};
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
  const auto age = Clock::now() - fetched_;
  if (refused != credentials_ || age < quiet_) return;
  renew_at_ = usable_until_ = {};
  soon_refused_ = age < 2 * kLongestQuiet;
}

bool CredentialCache::HasHeldUpRequests() {
  const std::lock_guard lock(mutex_);
  return fetching_ || (failure_.ok() && Clock::now() < fetched_ + kShortestQuiet);
}

void CredentialCache::Fetch() {
  auto fresh = std::make_shared<Credentials>();
  milliseconds lifetime{};
  // Only this thread changes the keys.
  const bool renewing = credentials_ != nullptr;
  const Status status =
      Ask(command_, renewing, fresh.get(), &lifetime).WithContext("no AWS credentials");

  std::unique_lock lock(mutex_);
  fetching_ = false;
  fetched_ = Clock::now();
  failure_ = status;
  const bool fruitless =
      std::exchange(soon_refused_, false) || !status.ok() || lifetime.count() == 0;
  quiet_ = std::clamp(fruitless ? 2 * quiet_ : seconds(0), kShortestQuiet, kLongestQuiet);
  if (status.ok() && lifetime.count() == 0) {
    // The clock may be wrong, so the store gets to judge them.
    credentials_ = fresh;
    renew_at_ = usable_until_ = fetched_ + quiet_;
  } else if (status.ok()) {
    credentials_ = fresh;
    // Instance roles offer their next keys five minutes before the end.
    renew_at_ = fetched_ + lifetime - std::min<milliseconds>(lifetime / 2, std::chrono::minutes(4));
    usable_until_ = fetched_ + lifetime - std::min<milliseconds>(lifetime / 8, seconds(30));
  } else {
    // The old keys serve while they last.
    const auto left = std::max(usable_until_ - fetched_, Clock::duration{});
    renew_at_ = fetched_ + std::max<Clock::duration>(left / 8, quiet_);
  }
  const auto waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const Handler& handler : waiting) handler(status, fresh);
}

}  // namespace s3e
