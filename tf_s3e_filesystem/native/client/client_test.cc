#include <gtest/gtest.h>

#include <future>
#include <memory>
#include <string>
#include <thread>

#include "tf_s3e_filesystem/native/client/credentials/command.h"
#include "tf_s3e_filesystem/native/client/credentials/credential_cache.h"
#include "tf_s3e_filesystem/native/client/protocol/address.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/protocol/outcome.h"
#include "tf_s3e_filesystem/native/client/protocol/xml.h"

namespace s3e {
namespace {

std::string UrlOf(const EndpointConfig& endpoint, const std::string& bucket) {
  const Address address = Locate(endpoint, "eu-west-1", bucket, "a b/é");
  return Url(address.origin) + address.path;
}

TEST(Address, UsesTheBucketAsAHostOnlyWhereItCanBeOne) {
  const EndpointConfig regional{{true, "s3.{region}.test", 443}, "", true};
  EXPECT_EQ(UrlOf(regional, "b"), "https://b.s3.eu-west-1.test/a%20b/%C3%A9");
  EXPECT_EQ(UrlOf(regional, "b.c"), "https://s3.eu-west-1.test/b.c/a%20b/%C3%A9");
  EXPECT_EQ(UrlOf(regional, "Old_B"), "https://s3.eu-west-1.test/Old_B/a%20b/%C3%A9");
  EXPECT_EQ(UrlOf({{false, "::1", 9000}, "/s3", false}, "b"),
            "http://[::1]:9000/s3/b/a%20b/%C3%A9");
}

TEST(Encoding, MatchesKnownValues) {
  EXPECT_EQ(Crc32Checksum("123456789"), "y/Q5Jg==");
  EXPECT_EQ(Base64(Md5("")), "1B2M2Y8AsgTpgAmY7PhCfg==");
  EXPECT_EQ(DecodeListedKey("a+b%2Bc"), "a b+c");
  EXPECT_EQ(DecodeListedKey("%zz"), std::nullopt);
  EXPECT_EQ(ParseTime("Wed, 21 Oct 2015 07:28:00 GMT"), 1445412480'000000000);
  EXPECT_EQ(ParseTime("2015-10-21T07:28:00.000Z"), 1445412480'000000000);
  EXPECT_EQ(ParseNumber("-1"), std::nullopt);
}

TEST(Xml, ReadsBackWhatItEscapesAndRefusesEveryCutDocument) {
  const std::string key = "<a> & \r\n";
  const std::string document = "<?xml version=\"1.0\"?>\n <List xmlns=\"x\"><Prefix/><Contents>" +
                               XmlLeaf("Key", key) + "</Contents><KeyCount>1</KeyCount></List>";
  const auto parsed = ParseXml(document);
  ASSERT_TRUE(parsed);
  EXPECT_EQ(parsed->children.at(1).Text("Key"), key);
  EXPECT_EQ(parsed->Text("KeyCount"), "1");
  for (size_t size = 0; size < document.size(); ++size) {
    EXPECT_FALSE(ParseXml(document.substr(0, size))) << document.substr(0, size);
  }
}

Reply Interpreted(int http_status, const std::string& error, const std::string& more = "") {
  Reply reply;
  reply.http_status = http_status;
  reply.body = "<Error>" + XmlLeaf("Code", error) + more + "</Error>";
  Interpret("CopyObjectResult", &reply);
  return reply;
}

TEST(Outcome, RetriesOnlyWhatMayPass) {
  EXPECT_EQ(Interpreted(200, "InternalError").status.code(), Code::kUnavailable);
  EXPECT_EQ(Interpreted(200, "Other").status.code(), Code::kUnknown);
  EXPECT_EQ(Interpreted(400, "RequestTimeout").status.code(), Code::kUnavailable);
  EXPECT_EQ(Interpreted(400, "EntityTooLarge").status.code(), Code::kInvalidArgument);
  EXPECT_EQ(Interpreted(400, "ExpiredToken").status.code(), Code::kUnauthenticated);
  EXPECT_EQ(Interpreted(502, "").status.code(), Code::kUnavailable);
  EXPECT_EQ(Interpreted(507, "Full").status.code(), Code::kResourceExhausted);
}

TEST(Outcome, QuotesNothingButTheCodeAndTheMessage) {
  const Reply reply =
      Interpreted(400, "InvalidToken", "<Message>Bad</Message><Token-0>s</Token-0>");
  EXPECT_EQ(reply.status.message(), "HTTP 400 InvalidToken: Bad");
}

TEST(Outcome, TakesOnlyARegionThatIsOneLabel) {
  EXPECT_EQ(RegionNamedBy(Interpreted(400, "", "<Region>eu-west-1</Region>")), "eu-west-1");
  EXPECT_EQ(RegionNamedBy(Interpreted(400, "", "<Region>a.b/</Region>")), "");
}

TEST(Command, EndsOneThatIsTooSlowAndNamesOneThatIsMissing) {
  std::string output;
  const std::chrono::milliseconds brief(10);
  EXPECT_EQ(RunCommand({"/bin/sh", "-c", "while :; do :; done"}, brief, &output).code(),
            Code::kUnavailable);
  EXPECT_EQ(RunCommand({"/none"}, brief, &output).message(),
            "cannot run /none: No such file or directory");
}

// The access key, or the failure.
std::future<std::string> Ask(CredentialCache* cache) {
  auto answer = std::make_shared<std::promise<std::string>>();
  cache->Get([answer](const Status& status, const std::shared_ptr<const Credentials>& keys) {
    answer->set_value(status.ok() ? keys->access_key : status.message());
  });
  return answer->get_future();
}

std::shared_ptr<CredentialCache> Printing(const std::string& arguments) {
  return std::make_shared<CredentialCache>(
      std::vector<std::string>{"/bin/sh", "-c", "printf " + arguments});
}

TEST(CredentialCache, RunsTheCommandOnceForAllAndAgainAfterExpiry) {
  const auto lasting = Printing(R"('ok\n%s\nsecret\n\n3600' $$)");
  auto first = Ask(lasting.get());
  EXPECT_EQ(Ask(lasting.get()).get(), first.get());

  const auto expired = Printing(R"('ok\n%s\nsecret\n\n0' $$)");
  const std::string earlier = Ask(expired.get()).get();
  EXPECT_EQ(Ask(expired.get()).get(), earlier);
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  const std::string later = Ask(expired.get()).get();
  EXPECT_NE(later, earlier);
  // That did no good, so the next run is twice as far off.
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  EXPECT_EQ(Ask(expired.get()).get(), later);
}

TEST(CredentialCache, PassesOnTheReasonForAFailure) {
  EXPECT_EQ(Ask(Printing(R"('failed\nlog in')").get()).get(), "no AWS credentials: log in");
}

}  // namespace
}  // namespace s3e
