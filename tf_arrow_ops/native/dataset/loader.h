#ifndef TF_ARROW_OPS_NATIVE_DATASET_LOADER_H_
#define TF_ARROW_OPS_NATIVE_DATASET_LOADER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/dataset/plan.h"
#include "tf_arrow_ops/native/dataset/workers.h"
#include "tf_arrow_ops/native/source/deferred_file.h"

namespace tf_arrow {

// Rows of a stored batch that are read together. Rows are counted from the batch's first.
struct Portion {
  // The rows up to `end`, or why they cannot be read.
  struct Piece {
    int64_t end = 0;
    std::shared_ptr<const Chunk> chunk;
    Status failure;
  };

  size_t batch = 0;
  int64_t start = 0;
  int64_t rows = 0;

  std::vector<Piece> pieces;       // One, unless damage has been narrowed down.
  std::vector<Range> transferred;  // From S3, for this portion and others of its task.
};

using Portions = std::vector<std::shared_ptr<Portion>>;

// Reads stored batches, or some of their rows, into chunks. Thread-safe.
class Loader : public std::enable_shared_from_this<Loader> {
 public:
  // `shuffled` says that rows will be taken from all over each chunk.
  Loader(std::shared_ptr<const Plan> plan, bool shuffled);

  // Whether `next` lies right after `last` in its file, and both are read from end to end.
  bool Adjoin(const Portion& last, const Portion& next) const;
  // Fills in the portions. It leaves them alone once it is done.
  Workers::Task TaskFor(Portions portions);

 private:
  struct OpenFile;
  struct Reading;
  struct Progress;

  bool IsReadWhole(const Portion& portion) const;
  std::shared_ptr<OpenFile> Open(size_t file);
  void Run(Progress& progress, int64_t number, const Workers::Wake& wake);
  std::shared_ptr<const StoredMessage> MessageOf(const Portion& portion, const Reading& reading,
                                                 const std::string& key) const;
  std::vector<Portion::Piece> ReadIpc(const Portion& portion, const Reading& reading) const;
  void ReadPieces(const Portion& portion, const Reading& reading, const StoredMessage& message,
                  int64_t start, int64_t rows, std::vector<Portion::Piece>& pieces) const;
  std::shared_ptr<Chunk> ReadInPython(const Plan::Batch& batch) const;
  std::shared_ptr<Chunk> MakeChunk(const Plan::File& file, ArrowArray* const* arrays) const;

  const std::shared_ptr<const Plan> plan_;
  const bool packs_;
  std::mutex mutex_;
  std::list<std::shared_ptr<OpenFile>> open_;  // The most recently used first.
  std::unordered_map<size_t, std::list<std::shared_ptr<OpenFile>>::iterator> open_by_file_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_LOADER_H_
