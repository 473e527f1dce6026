// Where each stored batch of a dataset lies. _plan/locations.py writes it, into an attribute of the
// op.

#ifndef TF_ARROW_OPS_NATIVE_DATASET_PLAN_H_
#define TF_ARROW_OPS_NATIVE_DATASET_PLAN_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/convert/converter.h"
#include "tf_arrow_ops/native/ipc/record_batch.h"
#include "tf_arrow_ops/native/schedule/schedule.h"
#include "tf_arrow_ops/native/source/open.h"

namespace tf_arrow {

struct Plan {
  // A schema that one or more files have, and the dataset's columns in it.
  struct Columns {
    Schema schema;
    std::vector<size_t> positions;  // For each column of the dataset; may be Converter::kAbsent.
    std::vector<size_t> chosen;     // The same without the absent.
    bool can_slice = false;  // Some rows of them can be read alone, unless they are compressed.
  };

  // The values of partition columns, which the name of a folder gives.
  struct Constants {
    Columns columns;
    std::shared_ptr<const DecodedBatch> row;
  };

  struct File {
    FileVersion version;
    const Columns* columns = nullptr;
    const Constants* constants = nullptr;
    std::vector<StoredDictionary> dictionaries;
    Seal seal;
    bool compressed = false;
    Value request;  // Unless it is null, Python reads this file's batches.
  };

  struct Batch {
    size_t file = 0;
    StoredBatch stored;
    int64_t bytes = 0;    // An estimate of what its chosen columns take in memory.
    std::string request;  // An encoded Value, which adds to the file's.
  };

  explicit Plan(Converter to_tensors) : converter(std::move(to_tensors)) {}

  Converter converter;
  ReadMode read_mode = ReadMode::kAuto;
  std::vector<Columns> schemas;
  std::vector<Constants> partitions;
  std::vector<File> files;
  std::vector<Batch> batches;  // As in the Schedule.

  static std::shared_ptr<const Plan> Read(std::string_view attribute, const Converter& converter,
                                          const Schedule& schedule);
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_PLAN_H_
