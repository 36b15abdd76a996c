// Tests the framing of HTTP requests, without sockets.

#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/http_transcript.h"

namespace ftrl {
namespace {

TEST(HttpParserTest, RequestsAreFramedAsRfc9112SaysHoweverTheyAreSplit) {
  const std::string post = "POST /p HTTP/1.1\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const std::string chunks = "2\r\nab\r\n1;x=y\r\nc\r\n0\r\n";
  const std::string get = "GET /g HTTP/1.1\r\n\r\n";
  std::string many_fields;
  while (many_fields.size() < 40000) many_fields += "A: b\r\n";
  std::mt19937 random(1);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\r\n\r\n" + get + "\r\n" + get + "\r\n", "GET /g \nGET /g \n"},
      {"GET http://host:80/a/b?c HTTP/1.1\r\n\r\nGET HTTPS://host "
       "HTTP/1.1\r\n\r\n",
       "GET /a/b?c \nGET / \n"},
      {post + "Content-Length: 3\r\n\r\nabc" + get, "POST /p abc\nGET /g \n"},
      {chunked + "0\r\n\r\n" + chunked + "0\r\nA: b\r\n\r\n",
       "POST /p \nPOST /p \n"},
      {chunked + chunks + "\r\n" + get, "POST /p abc\nGET /g \n"},
      {chunked + chunks +
           "Authorization: x\r\nInference-Header-Content-Length: "
           "1\r\n\r\n",
       "POST /p abc\n"},
      {chunked + chunks + "X: " + std::string(70000, 'x') + "\r\n\r\n", "431"},
      {chunked + chunks + many_fields + "\r\n", "431"},
      {chunked + "1;" + std::string(70000, 'x') + "\r\n", "431"},
      {post + "X: " + std::string(70000, 'x') + "\r\n\r\n", "431"},
      {post + many_fields + "\r\n", "431"},
      {post + "Content-Length: 100001\r\n\r\n", "413"},
      {post + "Transfer-Encoding: gzip\r\n\r\n" + get, "400"},
      {post + "Transfer-Encoding:\r\n\r\n" + get, "400"},
      {post + "Transfer-Encoding: chunked, gzip\r\n\r\n" + get, "400"},
      {post + "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", "501"},
      {post + "Transfer-Encoding: gzip\r\nTransfer-Encoding: "
              "chunked\r\n\r\n0\r\n\r\n",
       "501"},
      {post + "Transfer-Encoding: identity\r\nContent-Length: 0\r\n\r\n",
       "400"},
      {post + "Content-Length: 5\r\nTransfer-Encoding: "
              "chunked\r\n\r\n0\r\n\r\n",
       "400"},
      {post + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", "400"},
      {"POST /p HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
       "400"}};
  for (const auto& [bytes, expected] : cases) {
    for (const size_t largest_read : {1, 7, 5000, 40000, 1 << 30})
      EXPECT_EQ(
          HttpTranscript(bytes, [&] { return 1 + random() % largest_read; }),
          expected)
          << bytes.substr(0, 120);
  }
}

}  // namespace

}  // namespace ftrl
