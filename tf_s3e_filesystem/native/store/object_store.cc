#include "tf_s3e_filesystem/native/store/object_store.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "tf_s3e_filesystem/native/client/protocol/address.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/protocol/xml.h"
#include "tf_s3e_filesystem/native/client/retrying.h"
#include "tf_s3e_filesystem/native/prefetch/reader.h"
#include "tf_s3e_filesystem/native/store/attributes.h"

namespace s3e {
namespace {

void Append(const Headers& more, Headers* headers) {
  headers->insert(headers->end(), more.begin(), more.end());
}

Status ReadPage(const XmlElement& document, const std::string& bucket, ListPage* page) {
  // Not every store honours the request to encode keys.
  const bool encoded = document.Text("EncodingType") == "url";
  for (const XmlElement& entry : document.children) {
    const bool is_object = entry.name == "Contents";
    if (!is_object && entry.name != "CommonPrefixes") continue;
    const std::string text(entry.Text(is_object ? "Key" : "Prefix"));
    const auto key = encoded ? DecodeListedKey(text) : text;
    const auto size = is_object ? ParseNumber(entry.Text("Size")) : 0;
    if (!key || key->empty() || !size) {
      return {Code::kInternal,
              "the listing of s3://" + bucket + " has a malformed entry '" + text + "'"};
    }
    if (!is_object) {
      page->prefixes.push_back(*key);
      continue;
    }
    page->objects.push_back({{bucket, *key},
                             *size,
                             std::string(entry.Text("ETag")),
                             ParseTime(entry.Text("LastModified")),
                             {}});
  }
  return {};
}

// XML 1.0 cannot carry most control characters, even escaped.
bool FitsXml(const std::string& key) {
  return std::none_of(key.begin(), key.end(), [](unsigned char c) { return c < ' '; });
}

ObjectInfo Described(const ObjectName& name, uint64_t size, const Reply& reply) {
  return {name,
          size,
          std::string(reply.Header("etag")),
          ParseTime(reply.Header("last-modified")),
          AttributesOf(reply),
          ParseNumber(reply.Header("x-amz-tagging-count")).value_or(0) > 0};
}

}  // namespace

Status Changed(const ObjectName& name) {
  return {Code::kFailedPrecondition, name.Url() + " was changed or deleted by another writer",
          ESTALE};
}

std::string RangeText(ByteRange range) {
  return "bytes=" + std::to_string(range.offset) + "-" +
         std::to_string(range.offset + range.length - 1);
}

Headers::value_type ConditionHeader(const std::string& expected) {
  if (expected.empty()) return {"if-none-match", "*"};
  return {"if-match", expected};
}

Reply ObjectStore::Send(Request request) const {
  const ObjectName name{request.bucket, request.key};
  const bool writes = request.method != "GET" && request.method != "HEAD";
  Reply reply = SendAndWait(client_, std::move(request));
  if (writes) ForgetObject(name);
  return reply;
}

std::string ObjectStore::Endpoint() const {
  const EndpointConfig& endpoint = client_->config().endpoint;
  return Url(endpoint.origin) + endpoint.base_path;
}

Status ObjectStore::Check(const ObjectName& name, const std::string& expected) const {
  ObjectInfo found;
  Status looked = Head(name, &found);
  if (looked.code() == Code::kPermissionDenied) return {};
  if (!looked.ok() && looked.code() != Code::kNotFound) return looked;
  return BareEtag(found.etag) == BareEtag(expected) ? Status() : Changed(name);
}

Reply ObjectStore::SendIf(const Expected& expected, Request request) const {
  if (!expected) return Send(std::move(request));
  const ObjectName name{request.bucket, request.key};
  if (Status status = Check(name, *expected); !status.ok()) {
    return Reply::Failure(std::move(status));
  }
  request.headers.push_back(ConditionHeader(*expected));
  Reply reply = Send(request);
  if (reply.status.code() == Code::kUnimplemented) {
    request.headers.pop_back();
    return Send(std::move(request));
  }
  if (reply.http_status == 412 || reply.ErrorCode() == "NoSuchKey") reply.status = Changed(name);
  return reply;
}

Request ObjectStore::ObjectRequest(const char* method, const ObjectName& name) const {
  Request request;
  request.method = method;
  request.bucket = name.bucket;
  request.key = name.key;
  request.headers = client_->config().customer_key_headers;
  return request;
}

Request ObjectStore::RangeRequest(const ObjectInfo& object, ByteRange range) const {
  Request request = ObjectRequest("GET", object.name);
  request.headers.emplace_back("if-match", object.etag);
  request.headers.emplace_back("range", RangeText(range));
  return request;
}

Request ObjectStore::UploadRequest(const ObjectName& name, Body body) const {
  Request request = ObjectRequest("PUT", name);
  request.patience = kWritePatience;
  request.body = std::move(body);
  return request;
}

Request ObjectStore::CopyRequest(const ObjectInfo& source, const ObjectName& target) const {
  Request request = ObjectRequest("PUT", target);
  request.patience = kWritePatience;
  request.headers.emplace_back("x-amz-copy-source",
                               source.name.bucket + "/" + EncodePath(source.name.key));
  if (!source.etag.empty()) {
    request.headers.emplace_back("x-amz-copy-source-if-match", source.etag);
  }
  constexpr std::string_view kPrefix = "x-amz-";
  for (const auto& [name, value] : client_->config().customer_key_headers) {
    request.headers.emplace_back("x-amz-copy-source-" + name.substr(kPrefix.size()), value);
  }
  return request;
}

void ObjectStore::DescribeNewObject(const Headers& metadata, Request* request) const {
  Append(metadata, &request->headers);
  if (!HasEncryption(metadata)) Append(options_.encryption_headers, &request->headers);
}

void ObjectStore::AddChecksum(bool crc32, Request* request) const {
  if (!options_.checksums) return;
  const std::string_view bytes = request->body.bytes;
  request->headers.emplace_back(crc32 ? "x-amz-checksum-crc32" : "content-md5",
                                crc32 ? Crc32Checksum(bytes) : Base64(Md5(bytes)));
}

Status ObjectStore::Head(const ObjectName& name, ObjectInfo* info) const {
  const Reply reply = Send(ObjectRequest("HEAD", name));
  RETURN_IF_ERROR(reply.status);
  const auto size = ParseNumber(reply.Header("content-length"));
  if (!size) {
    return {Code::kInternal, name.Url() + ": the reply to HEAD gives no size"};
  }
  *info = Described(name, *size, reply);
  return {};
}

Status ObjectStore::FetchTags(ObjectInfo* object) const {
  if (!object->has_tags) return {};
  Request request = ObjectRequest("GET", object->name);
  request.headers.clear();
  request.query = "tagging=";
  request.document = "Tagging";
  const Reply reply = Send(std::move(request));
  RETURN_IF_ERROR(reply.status.WithContext("reading the tags"));
  object->metadata.push_back(TagsHeader(reply.document));
  return {};
}

Status ObjectStore::ReadEnd(const ObjectInfo& object, uint64_t offset, std::string* bytes) const {
  bytes->clear();
  if (offset == object.size) return {};
  Reply reply = Send(RangeRequest(object, {offset, object.size - offset}));
  RETURN_IF_ERROR(reply.status);
  if (reply.body.size() != object.size - offset) return Changed(object.name);
  *bytes = std::move(reply.body);
  return {};
}

Status ObjectStore::EndsWith(const ObjectInfo& object, uint64_t offset, std::string_view bytes,
                             bool* same) const {
  *same = false;
  if (object.size != offset + bytes.size()) return {};
  std::string stored;
  RETURN_IF_ERROR(ReadEnd(object, offset, &stored));
  *same = stored == bytes;
  return {};
}

Status ObjectStore::List(const ListQuery& query, const std::function<bool(ListPage)>& visit) const {
  Request request;
  request.method = "GET";
  request.bucket = query.bucket;
  request.document = "ListBucketResult";
  request.patience = 3;
  const std::string parameters =
      std::string(query.fold ? "delimiter=%2F&" : "") +
      "encoding-type=url&list-type=2&max-keys=" + std::to_string(query.page_size) +
      "&prefix=" + EncodeParameter(query.prefix) +
      (query.start_after.empty() ? "" : "&start-after=" + EncodeParameter(query.start_after));
  const std::string context = "listing s3://" + query.bucket + "/" + query.prefix;
  std::string token;
  while (true) {
    request.query = parameters;
    if (!token.empty()) {
      request.query += "&continuation-token=" + EncodeParameter(token);
    }
    const Reply reply = Send(request);
    if (!reply.status.ok()) {
      return query.prefix.empty() ? reply.status : reply.status.WithContext(context);
    }
    ListPage page;
    RETURN_IF_ERROR(ReadPage(reply.document, query.bucket, &page));
    // A page may be empty and yet not the last.
    const bool empty = page.objects.empty() && page.prefixes.empty();
    if (!empty && !visit(std::move(page))) return {};
    if (reply.document.Text("IsTruncated") != "true") return {};
    const std::string_view next = reply.document.Text("NextContinuationToken");
    if (next.empty() || next == token) {
      return {Code::kInternal, context + ": the store cut the list short with no way to go on"};
    }
    token = next;
  }
}

Status ObjectStore::Put(const ObjectName& name, const Body& body, const Headers& metadata,
                        const Expected& expected, std::string* etag) const {
  const auto send = [&](bool crc32) {
    Request request = UploadRequest(name, body);
    AddChecksum(crc32, &request);
    DescribeNewObject(metadata, &request);
    return SendIf(expected, std::move(request));
  };
  const bool crc32 = options_.checksums && !lacks_.crc32;
  Reply reply = send(crc32);
  if (crc32 && reply.status.code() == Code::kUnimplemented) {
    reply = send(false);
    if (reply.status.ok()) lacks_.crc32 = true;
  }
  if (reply.status.ok()) *etag = reply.Header("etag");
  if (reply.attempts == 1 || reply.status.error_number() != ESTALE) return reply.status;

  // The other writer may be an attempt of ours whose reply was lost.
  ObjectInfo found;
  const Status looked = Head(name, &found);
  if (!looked.ok()) return looked.code() == Code::kNotFound ? reply.status : looked;
  bool ours = std::all_of(metadata.begin(), metadata.end(), [&](const auto& header) {
    return !StartsWith(header.first, "x-amz-meta-") ||
           std::count(found.metadata.begin(), found.metadata.end(), header) > 0;
  });
  if (ours) RETURN_IF_ERROR(EndsWith(found, 0, body.bytes, &ours));
  if (!ours) return reply.status;
  *etag = found.etag;
  return {};
}

Status ObjectStore::Delete(const ObjectName& name, const Expected& expected) const {
  Request request = ObjectRequest("DELETE", name);
  request.headers.clear();
  const Reply reply = SendIf(expected, std::move(request));
  return reply.ErrorCode() == "NoSuchKey" ? Status() : reply.status;
}

Status ObjectStore::DeleteMany(const std::string& bucket, std::vector<std::string>* keys) const {
  constexpr size_t kMostKeys = 1000;
  Status first_failure;
  std::vector<std::string> remaining;
  std::vector<std::string> batch;
  const auto note = [&](const Status& status) {
    if (first_failure.ok()) first_failure = status;
  };
  for (const std::string& key : *keys) {
    if (first_failure.code() == Code::kCancelled) {
      remaining.push_back(key);
    } else if (FitsXml(key)) {
      batch.push_back(key);
    } else if (const Status status = Delete({bucket, key}); !status.ok()) {
      remaining.push_back(key);
      note(status);
    }
    if (batch.size() == kMostKeys) {
      note(DeleteBatch(bucket, std::exchange(batch, {}), &remaining));
    }
  }
  if (!batch.empty()) note(DeleteBatch(bucket, batch, &remaining));
  *keys = std::move(remaining);
  return first_failure;
}

Status ObjectStore::DeleteBatch(const std::string& bucket, const std::vector<std::string>& keys,
                                std::vector<std::string>* remaining) const {
  // Not in quiet mode, where some stores answer <DeleteResult/>, which the CRT's parser refuses.
  std::string xml = "<Delete>";
  for (const std::string& key : keys) {
    xml += "<Object>" + XmlLeaf("Key", key) + "</Object>";
  }
  xml += "</Delete>";
  Request request;
  request.method = "POST";
  request.bucket = bucket;
  request.query = "delete=";
  request.headers = {{"content-md5", Base64(Md5(xml))}};
  request.body = Body::Of(std::move(xml));
  request.document = "DeleteResult";
  request.patience = kWritePatience;
  const Reply reply = Send(std::move(request));
  for (const std::string& key : keys) ForgetObject({bucket, key});

  // A 200 lists the keys that failed. Deleting those one by one retries the
  // passing failures and explains the rest. It also serves a store that has no
  // bulk delete.
  std::vector<std::string> failed;
  if (reply.status.code() == Code::kUnimplemented) {
    failed = keys;
  } else if (!reply.status.ok()) {
    remaining->insert(remaining->end(), keys.begin(), keys.end());
    return reply.status;
  }
  for (const XmlElement& entry : reply.document.children) {
    if (entry.name == "Error") failed.emplace_back(entry.Text("Key"));
  }
  Status failure;
  for (const std::string& key : failed) {
    // An empty key would make this a request to delete the bucket.
    if (failure.ok()) {
      failure = key.empty() ? Status(Code::kInternal, "s3://" + bucket +
                                                          " refused to delete a key "
                                                          "that it did not name")
                            : Delete({bucket, key});
    }
    if (!failure.ok()) remaining->push_back(key);
  }
  return failure;
}

}  // namespace s3e
