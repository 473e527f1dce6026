#include "common/entry.h"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <utility>

namespace tf_ingest {
namespace {

void Send(Value::Fields fields, Reply* reply) {
  const std::string bytes = Value::Record(std::move(fields)).Encode();
  reply->data = static_cast<char*>(std::malloc(bytes.size()));
  if (reply->data == nullptr) throw std::bad_alloc();
  std::memcpy(reply->data, bytes.data(), bytes.size());
  reply->size = static_cast<int64_t>(bytes.size());
}

}  // namespace

void Answer(Value (*handler)(const Value&), const char* request, int64_t size, Reply* reply) {
  *reply = {};
  const Status status = Caught([&] {
    Value::Fields fields;
    fields.emplace_back("value", handler(Value::Decode({request, static_cast<size_t>(size)})));
    Send(std::move(fields), reply);
  });
  if (status.ok()) return;
  // If this fails too, the empty reply says why.
  static_cast<void>(Caught([&] {
    Send({{"code", status.code()}, {"errno", status.error_number()}, {"message", status.message()}},
         reply);
  }));
}

Value Ask(EntryPoint entry, const Value& request) {
  const std::string bytes = request.Encode();
  Reply reply = {};
  entry(bytes.data(), static_cast<int64_t>(bytes.size()), &reply);
  const std::unique_ptr<char, void (*)(void*)> owner(reply.data, std::free);
  if (reply.data == nullptr) throw Error(Code::kCancelled, "Python stopped before it answered");
  const Value answer = Value::Decode({reply.data, static_cast<size_t>(reply.size)});
  if (const Value* value = answer.Find("value")) return *value;
  throw Error(Status(static_cast<Code>(answer["code"].integer()), answer["message"].string(),
                     static_cast<int>(answer["errno"].integer())));
}

}  // namespace tf_ingest
