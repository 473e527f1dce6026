#include "tf_arrow_ops/native/schedule/passes.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "tf_arrow_ops/native/base/error.h"
#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/permutation.h"

namespace tf_arrow {
namespace {

// Both start alike. _tensorflow/graph.py writes the first ticket.
enum Shared : uint8_t { kWorker, kWorkers, kRandom, kSize0_1 };
enum Ticket : uint8_t { kVersion = kSize0_1, kIsAutoSharded, kStep, kPasses, kSeed, kFacts };
enum Key : uint8_t { kFold = kSize0_1, kPhase, kKeySeed, kEpoch, kStride, kMark, kKeySize };

constexpr int64_t kTicketVersion = 2;
constexpr int kMarkShift = 47;  // Below it, a tick counts batches across epochs.
constexpr int64_t kLeastMark = 1 << 14;
constexpr int64_t kMostSteps = int64_t{1} << (kMarkShift - 1);
constexpr char kMisfit[] = "the checkpoint does not fit this dataset: ";

// The shares that tf.distribute makes of one dataset each count for themselves.
struct Counter {
  std::optional<Start> first;
  std::map<Span, Start> next;  // By worker and workers.
};

struct Counters {
  std::mutex mutex;
  std::unordered_map<int64_t, Counter> all;
};

Counters& counters() {
  static auto* const all = new Counters;  // Threads may read while the process exits.
  return *all;
}

void GoOnFrom(int64_t counter, const Integers& ticket_or_key, const Start& next) {
  if (counter == 0) return;
  const std::lock_guard lock(counters().mutex);
  counters().all[counter].next[{ticket_or_key[kWorker], ticket_or_key[kWorkers]}] = next;
}

int64_t InRange(int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    Fail(Code::kInvalidArgument, "an iterator's place holds ", value, ", not ", least, " to ",
         most);
  }
  return value;
}

void CheckTicket(const Integers& ticket) {
  if (ticket.size() < kFacts || ticket[kVersion] != kTicketVersion) {
    Fail(Code::kFailedPrecondition, kMisfit, "a later release of tf-ingest made it");
  }
  InRange(ticket[kStep], 0, kMostSteps);
  InRange(ticket[kPasses], 0, kMostSteps);
}

// `values` has one for each of the first facts, which are the worker's index and their number.
void CheckFacts(const Schedule& schedule, const Integers& values) {
  std::string differences;
  for (size_t i = 0; i < std::min(values.size(), schedule.facts.size()); ++i) {
    const Schedule::Fact& fact = schedule.facts[i];
    if (values[i] == fact.value) continue;
    differences += differences.empty() ? "" : "; ";
    differences += fact.is_hash ? Join("the ", fact.name, " changed")
                                : Join(fact.name, " was ", values[i], " and is ", fact.value);
  }
  if (!differences.empty()) {
    Fail(Code::kFailedPrecondition, kMisfit, differences,
         ". Restore it into a dataset with the same files and arguments; to go on with another "
         "number of workers, use start_step");
  }
}

// tf.distribute cuts each batch of a worker into as many steps as there are workers.
int64_t FoldOf(const Schedule& schedule, const Integers& ticket) {
  const int64_t workers = ticket[kWorkers];
  if (ticket[kIsAutoSharded] == 0 || workers <= 1) return 1;
  if (schedule.batch_size > 0 && schedule.batch_size % workers == 0) return workers;
  if (ticket[kStep] > 0) {
    Fail(Code::kInvalidArgument, "under auto-sharding, start_step and resume need a batch_size ",
         "that the ", workers, " workers divide; or give each worker shard=(index, count)");
  }
  return 1;
}

Pass PassOf0_1(const Integers& key) {
  return {key[kWorker], key[kWorkers], 1, 0, static_cast<uint64_t>(key[kRandom]), true};
}

OpenedPass Open0_1(const Schedule& schedule, const Integers& ticket) {
  // With one worker the facts cannot tell a dataset that tf.distribute has sharded.
  if (schedule.facts.size() > kWorkers && schedule.facts[kWorkers].value > 1) {
    CheckFacts(schedule, {ticket[kWorker], ticket[kWorkers]});
  }
  return {ticket, 0, Lanes(schedule, PassOf0_1(ticket)).steps()};
}

}  // namespace

void SetNextStart(int64_t counter, const Start& start) {
  const std::lock_guard lock(counters().mutex);
  counters().all[counter] = {start, {}};
}

Integers BeginPass(int64_t counter, Integers ticket) {
  CheckTicket(ticket);
  if (counter == 0) return ticket;
  const std::lock_guard lock(counters().mutex);
  Counter& own = counters().all[counter];
  const Start first = own.first.value_or(Start{ticket[kStep], ticket[kPasses], ticket[kSeed]});
  Start& next = own.next.try_emplace({ticket[kWorker], ticket[kWorkers]}, first).first->second;
  ticket[kStep] = next.step;
  ticket[kPasses] = next.passes++;
  ticket[kSeed] = next.seed;
  return ticket;
}

OpenedPass OpenPass(const Schedule& schedule, const Integers& ticket) {
  if (ticket.size() == kSize0_1) return Open0_1(schedule, ticket);
  CheckTicket(ticket);
  CheckFacts(schedule, Integers(ticket.begin() + kFacts, ticket.end()));
  GoOnFrom(schedule.counter, ticket, {ticket[kStep], ticket[kPasses] + 1, ticket[kSeed]});

  const Pass pass{ticket[kWorker], ticket[kWorkers], FoldOf(schedule, ticket)};
  const Lanes lanes(schedule, pass);
  const int64_t steps = std::max<int64_t>(lanes.steps(), 1);
  // A job never took the steps that do not fill an epoch's last folded batch, if that is dropped.
  const int64_t taken = std::min(steps, std::max<int64_t>(lanes.Batches(0) * pass.fold, 1));
  const int64_t epoch = ticket[kStep] / taken + ticket[kPasses];
  const int64_t step = ticket[kPasses] == 0 ? ticket[kStep] % taken : 0;
  const int64_t stride = schedule.endless ? 0 : std::min(steps, kMostSteps);
  InRange(epoch, 0, kMostSteps / std::max<int64_t>(stride, 1));

  // What a symbolic checkpoint must agree on, since it takes all but the tick from this ticket.
  uint64_t hash = Mix(Mix(ticket[kSeed], step), schedule.endless ? epoch : 0);
  for (const Schedule::Fact& fact : schedule.facts) hash = Mix(hash, fact.value);
  const int64_t mark = kLeastMark + static_cast<int64_t>(hash % (2 * kLeastMark));

  const int64_t first = step / pass.fold;
  const int64_t phase = step % pass.fold;
  return {{pass.worker, pass.workers, ticket[kRandom], pass.fold, phase, ticket[kSeed], epoch,
           stride, mark},
          (mark << kMarkShift) + epoch * stride + first,
          std::max<int64_t>(lanes.Batches(phase) - first, 0)};
}

Place PlaceOf(const Schedule& schedule, const Integers& key, int64_t tick) {
  if (key.size() != kSize0_1 && key.size() != kKeySize) {
    Fail(Code::kInvalidArgument, "expected an epoch of worker, workers and seed");
  }
  if (key.size() == kSize0_1 || tick >> kMarkShift < kLeastMark) return {PassOf0_1(key), tick};
  if (tick >> kMarkShift != key[kMark]) {
    Fail(Code::kFailedPrecondition, kMisfit,
         "its files, seed, batch size, split or start_step differ. A checkpoint that is not "
         "symbolic would say which");
  }
  int64_t batch = tick & ((int64_t{1} << kMarkShift) - 1);
  int64_t epoch = key[kEpoch];
  if (key[kStride] > 0) {
    epoch = batch / key[kStride];
    batch %= key[kStride];
  }
  if (epoch != key[kEpoch]) GoOnFrom(schedule.counter, key, {0, epoch + 1, key[kKeySeed]});
  const uint64_t seed = Mix(Mix(key[kKeySeed], schedule.seeded ? 0 : key[kRandom]), epoch);
  return {{key[kWorker], key[kWorkers], key[kFold], key[kPhase], schedule.shuffle ? seed : 0},
          batch};
}

}  // namespace tf_arrow
