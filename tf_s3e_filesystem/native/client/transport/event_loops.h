// The process's network threads. They start on first use and never end.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_EVENT_LOOPS_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_EVENT_LOOPS_H_

#include <aws/io/io.h>

#include <chrono>
#include <functional>

struct aws_client_bootstrap;

namespace s3e {

// The resolver sets an address aside when any connection to it fails, and takes it back at its
// next lookup, a tenth of a second later. A connection that finds every address set aside gets
// this error without having been tried. A failed lookup gives other errors.
inline constexpr int kNoAddressInUse = AWS_IO_DNS_QUERY_FAILED;

// Null when the system refuses the threads or their descriptors.
aws_client_bootstrap* Bootstrap();

// Runs `task`, which must not block, on a network thread. Without network
// threads it runs here and now.
void RunAfter(std::chrono::nanoseconds delay, std::function<void()> task);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_EVENT_LOOPS_H_
