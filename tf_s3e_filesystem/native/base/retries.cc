#include "tf_s3e_filesystem/native/base/retries.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"

namespace s3e {
namespace {

using std::chrono::seconds;

// For a mistyped endpoint, say.
constexpr seconds kBriefTimeout{3};
constexpr seconds kWorthALine{10};

struct Troubles {
  std::atomic<int> failing{0};
  std::atomic<int> overdue{0};
  Clock::time_point quiet_until;  // For the timers' thread alone.
};

// Between half and all of a pause that doubles with each failure, so that requests which failed
// together do not return together. A store that is throttling gets twice as long.
Clock::duration Pause(const RetryPolicy& policy, uint32_t failures, int http_status) {
  // Counted attempts must last. Under a timeout, a long pause would only be slow to see the end.
  const seconds longest(policy.max_attempts ? 20 : 5);
  const uint32_t throttled = http_status == 503 || http_status == 429 ? 1 : 0;
  const auto pause = std::min<Clock::duration>(
      policy.first_pause * (1 << std::min(failures - 1 + throttled, 16U)), longest);
  const auto noise = Clock::now().time_since_epoch().count() % 997;
  return pause / 2 + pause / 2 * noise / 997;
}

std::string InSeconds(Clock::duration time) {
  return std::to_string(std::chrono::round<seconds>(time).count()) + " s";
}

}  // namespace

// Lives while a request is failing.
class Retries::Trouble {
 public:
  explicit Trouble(std::string line) : line_(std::move(line)) { ++all_.failing; }
  Trouble(const Trouble&) = delete;
  Trouble& operator=(const Trouble&) = delete;
  ~Trouble() {
    --all_.failing;
    if (overdue_) --all_.overdue;
  }

  // The requests that one outage holds up share one line.
  void MarkOverdue() {
    overdue_ = true;
    if (all_.overdue++ == 0 && Clock::now() >= all_.quiet_until) std::fputs(line_.c_str(), stderr);
    all_.quiet_until = Clock::now() + kWorthALine;
  }

 private:
  Troubles& all_ = PerProcess<Troubles>();
  const std::string line_;
  bool overdue_ = false;
};

void Retries::Begin() {
  if (attempts_++ == 0) since_ = Clock::now();
}

std::optional<Clock::duration> Retries::AfterFailure(const std::string& url, const Status& failure,
                                                     int http_status, bool is_outage) {
  const auto now = Clock::now();
  auto pause = Pause(policy_, ++failures_, http_status);
  if (policy_.max_attempts) {
    if (failures_ >= *policy_.max_attempts) return std::nullopt;
  } else {
    const Clock::duration timeout =
        is_outage ? policy_.timeout : std::min<Clock::duration>(policy_.timeout, kBriefTimeout);
    if (now - since_ >= timeout) return std::nullopt;
    pause = std::min(pause, since_ + timeout - now);
  }
  if (!trouble_) {
    const std::string limit =
        policy_.max_attempts ? std::to_string(*policy_.max_attempts) + " attempts (max_attempts)"
                             : InSeconds(policy_.timeout) + " (retry_timeout)";
    trouble_ = std::make_shared<Trouble>("tf_s3e_filesystem: still trying, for up to " + limit +
                                         ": " + url + ": " + failure.message() + "\n");
    TaskQueue::Timers().PostAfter(since_ + kWorthALine - now, [weak = std::weak_ptr(trouble_)] {
      if (const auto trouble = weak.lock()) trouble->MarkOverdue();
    });
  }
  return pause;
}

void Retries::Reset() {
  failures_ = 0;
  since_ = Clock::now();
  trouble_ = nullptr;
}

Status Retries::GiveUp(const Status& failure) const {
  return {failure.code(), failure.message() + " (after " + std::to_string(attempts_) +
                              (attempts_ == 1 ? " attempt in " : " attempts in ") +
                              InSeconds(Clock::now() - since_) + ")"};
}

bool AnyRequestIsFailing() { return PerProcess<Troubles>().failing > 0; }

}  // namespace s3e
