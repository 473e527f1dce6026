// The fields that we use of Arrow's Schema.fbs, Message.fbs, File.fbs and Tensor.fbs.

#ifndef TF_ARROW_OPS_NATIVE_IPC_FIELDS_H_
#define TF_ARROW_OPS_NATIVE_IPC_FIELDS_H_

#include <cstdint>

#include "tf_arrow_ops/native/ipc/flatbuffer.h"

namespace tf_arrow {

namespace fb {

struct FieldNode {
  int64_t length;
  int64_t null_count;
};

struct Buffer {
  int64_t offset;
  int64_t length;
};

struct Block {
  int64_t offset;
  int32_t metadata_length;
  int32_t padding;
  int64_t body_length;
};

namespace message {
constexpr ScalarField<int16_t> kVersion{0};
constexpr ScalarField<uint8_t> kHeaderType{1};
constexpr TableField kHeader{2};
constexpr ScalarField<int64_t> kBodyLength{3};
constexpr VectorField kCustomMetadata{4};
}  // namespace message

namespace key_value {
constexpr StringField kKey{0};
constexpr StringField kValue{1};
}  // namespace key_value

namespace footer {
constexpr ScalarField<int16_t> kVersion{0};
constexpr TableField kSchema{1};
constexpr VectorField kDictionaries{2, sizeof(Block)};
constexpr VectorField kRecordBatches{3, sizeof(Block)};
constexpr VectorField kCustomMetadata{4};
}  // namespace footer

namespace schema {
constexpr ScalarField<int16_t> kEndianness{0};
constexpr VectorField kFields{1};
constexpr VectorField kCustomMetadata{2};
}  // namespace schema

namespace field {
constexpr StringField kName{0};
constexpr ScalarField<uint8_t> kNullable{1};
constexpr ScalarField<uint8_t> kTypeType{2};
constexpr TableField kType{3};
constexpr TableField kDictionary{4};
constexpr VectorField kChildren{5};
constexpr VectorField kCustomMetadata{6};
}  // namespace field

namespace dictionary_encoding {
constexpr ScalarField<int64_t> kId{0};
constexpr TableField kIndexType{1};
}  // namespace dictionary_encoding

namespace record_batch {
constexpr ScalarField<int64_t> kLength{0};
constexpr VectorField kNodes{1, sizeof(FieldNode)};
constexpr VectorField kBuffers{2, sizeof(Buffer)};
constexpr TableField kCompression{3};
constexpr VectorField kVariadicBufferCounts{4, sizeof(int64_t)};
}  // namespace record_batch

namespace body_compression {
constexpr ScalarField<int8_t> kCodec{0};
}  // namespace body_compression

namespace dictionary_batch {
constexpr ScalarField<int64_t> kId{0};
constexpr TableField kData{1};
constexpr ScalarField<uint8_t> kIsDelta{2};
}  // namespace dictionary_batch

namespace tensor {
constexpr ScalarField<uint8_t> kTypeType{0};
constexpr TableField kType{1};
constexpr VectorField kShape{2};
constexpr VectorField kStrides{3, sizeof(int64_t)};
constexpr StructField kData{4, sizeof(Buffer)};
}  // namespace tensor

namespace tensor_dim {
constexpr ScalarField<int64_t> kSize{0};
}  // namespace tensor_dim

namespace type {
// The members of the Type union, each a table of its own.
constexpr ScalarField<int32_t> kIntBitWidth{0};
constexpr ScalarField<uint8_t> kIntIsSigned{1};
constexpr ScalarField<int16_t> kFloatPrecision{0};
constexpr ScalarField<int32_t> kDecimalScale{1};
constexpr ScalarField<int32_t> kDecimalBitWidth{2, 128};
constexpr ScalarField<int16_t> kDateUnit{0, 1};
constexpr ScalarField<int16_t> kTimeUnit{0, 1};
constexpr ScalarField<int32_t> kTimeBitWidth{1, 32};
constexpr ScalarField<int16_t> kTimestampUnit{0};
constexpr ScalarField<int16_t> kDurationUnit{0, 1};
constexpr ScalarField<int16_t> kIntervalUnit{0};
constexpr ScalarField<int32_t> kFixedBinaryByteWidth{0};
constexpr ScalarField<int32_t> kFixedListSize{0};
constexpr ScalarField<int16_t> kUnionMode{0};
constexpr VectorField kUnionTypeIds{1, sizeof(int32_t)};
}  // namespace type

}  // namespace fb

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_FIELDS_H_
