#include "tf_s3e_filesystem/native/store/object_store.h"

#include <algorithm>
#include <utility>

#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/protocol/xml.h"
#include "tf_s3e_filesystem/native/client/retrying.h"
#include "tf_s3e_filesystem/native/prefetch/reader.h"

namespace s3e {
namespace {

bool IsMetadata(std::string_view header) {
  return StartsWith(header, "x-amz-meta-") || header == "content-type" ||
         header == "content-encoding" || header == "content-language" ||
         header == "content-disposition" || header == "cache-control";
}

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

}  // namespace

Reply ObjectStore::Send(Request request) const {
  const ObjectName name{request.bucket, request.key};
  const bool writes = request.method != "GET" && request.method != "HEAD";
  Reply reply = SendAndWait(client_, std::move(request));
  if (writes) ForgetObject(name);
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
  Append(options_.encryption_headers, &request->headers);
}

Status ObjectStore::Head(const ObjectName& name, ObjectInfo* info) const {
  const Reply reply = Send(ObjectRequest("HEAD", name));
  RETURN_IF_ERROR(reply.status);
  const auto size = ParseNumber(reply.Header("content-length"));
  if (!size) {
    return {Code::kInternal, name.Url() + ": the reply to HEAD gives no size"};
  }
  *info = {
      name, *size, std::string(reply.Header("etag")), ParseTime(reply.Header("last-modified")), {}};
  for (const auto& header : reply.headers) {
    if (IsMetadata(header.first)) info->metadata.push_back(header);
  }
  return {};
}

Status ObjectStore::GetSmall(const ObjectInfo& object, std::string* bytes) const {
  Request request = ObjectRequest("GET", object.name);
  request.headers.emplace_back("if-match", object.etag);
  Reply reply = Send(std::move(request));
  RETURN_IF_ERROR(reply.status);
  if (reply.body.size() != object.size) {
    return {Code::kAborted, object.name.Url() + " changed while it was read"};
  }
  *bytes = std::move(reply.body);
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
      "&prefix=" + EncodeParameter(query.prefix);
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

Status ObjectStore::Put(const ObjectName& name, Body body, const Headers& metadata,
                        std::string* etag) const {
  Request request = UploadRequest(name, std::move(body));
  if (options_.checksums) {
    request.headers.emplace_back("x-amz-checksum-crc32", Crc32Checksum(request.body.bytes));
  }
  DescribeNewObject(metadata, &request);
  const Reply reply = Send(std::move(request));
  *etag = reply.Header("etag");
  return reply.status;
}

Status ObjectStore::CreateEmpty(const ObjectName& name) const {
  std::string etag;
  Status status = Put(name, {}, {{"if-none-match", "*"}}, &etag);
  if (status.code() != Code::kFailedPrecondition) return status;
  return {Code::kAlreadyExists, name.Url() + " already exists"};
}

Status ObjectStore::CopyWhole(const ObjectInfo& source, const ObjectName& target) const {
  Request request = CopyRequest(source, target);
  request.document = "CopyObjectResult";
  DescribeNewObject({}, &request);
  return Send(std::move(request)).status;
}

Status ObjectStore::Delete(const ObjectName& name) const {
  Request request = ObjectRequest("DELETE", name);
  request.headers.clear();
  const Reply reply = Send(std::move(request));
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
