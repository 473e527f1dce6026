#include "tf_s3e_filesystem/native/client/protocol/signing.h"

#include <aws/auth/credentials.h>
#include <aws/auth/signable.h>
#include <aws/auth/signing.h>
#include <aws/auth/signing_result.h>

#include "tf_s3e_filesystem/native/base/crt.h"

namespace s3e {

Status Sign(const Credentials& credentials, std::string_view region, aws_http_message* message) {
  const CrtPtr<aws_credentials, aws_credentials_release> keys(aws_credentials_new(
      CrtAllocator(), Cursor(credentials.access_key), Cursor(credentials.secret_key),
      Cursor(credentials.session_token), UINT64_MAX));
  const CrtPtr<aws_signable, aws_signable_destroy> signable(
      aws_signable_new_http_request(CrtAllocator(), message));

  aws_signing_config_aws config{};
  config.config_type = AWS_SIGNING_CONFIG_AWS;
  config.algorithm = AWS_SIGNING_ALGORITHM_V4;
  config.signature_type = AWS_ST_HTTP_REQUEST_HEADERS;
  config.region = Cursor(region);
  config.service = Cursor("s3");
  config.signed_body_value = g_aws_signed_body_value_unsigned_payload;
  config.signed_body_header = AWS_SBHT_X_AMZ_CONTENT_SHA256;
  config.credentials = keys.get();
  aws_date_time_init_now(&config.date);

  struct Job {
    aws_http_message* message;
    int error;
  } job{message, AWS_ERROR_SUCCESS};
  // Given credentials and not a provider, the CRT finishes before it returns.
  const auto apply = [](aws_signing_result* result, int error, void* argument) {
    auto& job = *static_cast<Job*>(argument);
    job.error = error;
    if (error == 0 &&
        aws_apply_signing_result_to_http_request(job.message, CrtAllocator(), result) != 0) {
      job.error = aws_last_error();
    }
  };
  if (!keys || aws_sign_request_aws(CrtAllocator(), signable.get(),
                                    reinterpret_cast<const aws_signing_config_base*>(&config),
                                    apply, &job) != AWS_OP_SUCCESS) {
    job.error = aws_last_error();
  }
  if (job.error == 0) return {};
  return {Code::kUnauthenticated, "cannot sign the request: " + DescribeCrtError(job.error)};
}

}  // namespace s3e
