#include "io/files/records.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "io/base/bytes.h"
#include "io/base/status_macros.h"
#include "io/base/text.h"

namespace ftrl {

absl::Status RecordWriter::Write(RecordKind kind, absl::string_view payload) {
  if (payload.size() > kMaxRecordBytes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a record exceeds the limit of ", ByteSize(kMaxRecordBytes)));
  }
  std::string head;
  if (offset_ == 0) {
    head = std::string(type_.magic);
    AppendBytes(type_.version, head);
  }
  AppendBytes(RecordHeader{kind, static_cast<uint32_t>(payload.size()),
                           offset_ + head.size(),
                           Checksum(payload, static_cast<uint64_t>(kind))},
              head);
  offset_ += head.size() + payload.size();
  FTRL_RETURN_IF_ERROR(sink_.Append(head));
  return sink_.Append(payload);
}

absl::StatusOr<uint32_t> TakePreamble(const FileType& type,
                                      ByteWindow& window) {
  const absl::string_view head = window.bytes();
  if (head.empty()) return DataError("the file is empty");
  if (!absl::StartsWith(type.magic, head.substr(0, type.magic.size()))) {
    return DataError("this is not an ftrl ", type.name,
                     ". Check its name, and the order of the arguments");
  }
  if (head.size() < kPreambleBytes) return CutShortError();
  const auto version = LoadBytes<uint32_t>(&head[type.magic.size()]);
  FTRL_RETURN_IF_ERROR(CheckVersion(type, version));
  window.Drop(kPreambleBytes);
  return version;
}

absl::Status CheckVersion(const FileType& type, uint32_t version) {
  if (version == 0) return DamagedError("its format version is 0");
  if (version > type.version) {
    return absl::UnimplementedError(
        absl::StrCat("this ", type.name, " has format version ", version,
                     ", but this release reads only up to version ",
                     type.version, ". Upgrade ftrl"));
  }
  return absl::OkStatus();
}

absl::StatusOr<RecordHeader> ParseRecordHeader(absl::string_view bytes,
                                               uint64_t offset) {
  if (bytes.size() < sizeof(RecordHeader)) return CutShortError();
  const auto header = LoadBytes<RecordHeader>(bytes.data());
  if (header.offset != offset || header.size > kMaxRecordBytes) {
    return DamagedError(absl::StrCat("no record starts at byte ", offset));
  }
  return header;
}

absl::Status CheckPayload(const RecordHeader& header,
                          absl::string_view payload) {
  if (payload.size() < header.size) return CutShortError();
  if (Checksum(payload, static_cast<uint64_t>(header.kind)) !=
      header.checksum) {
    return DamagedError(absl::StrCat("the record at byte ", header.offset,
                                     " fails its checksum"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Flow> FillRecord(ByteWindow& window, size_t& size) {
  const auto not_yet = [&]() -> absl::StatusOr<Flow> {
    if (window.ended()) return CutShortError();
    return Flow::kIdle;
  };
  FTRL_RETURN_IF_ERROR(window.Fill(sizeof(RecordHeader)));
  if (window.bytes().size() < sizeof(RecordHeader)) return not_yet();
  FTRL_ASSIGN_OR_RETURN(const RecordHeader header,
                        ParseRecordHeader(window.bytes(), window.offset()));
  size = sizeof(header) + header.size;
  FTRL_RETURN_IF_ERROR(window.Fill(size));
  if (window.bytes().size() < size) return not_yet();
  return Flow::kData;
}

absl::Status SkipRecord(ByteWindow& window, const RecordHeader& header) {
  Flow flow = Flow::kIdle;
  while (flow == Flow::kIdle) {
    FTRL_ASSIGN_OR_RETURN(
        flow, window.SkipTo(header.offset + sizeof(header) + header.size));
  }
  return flow == Flow::kEnd ? CutShortError() : absl::OkStatus();
}

absl::Status RecordReader::ReadHeader(const FileType& type,
                                      google::protobuf::Message& header) {
  FTRL_RETURN_IF_ERROR(window_.Await(kPreambleBytes));
  FTRL_ASSIGN_OR_RETURN(version_, TakePreamble(type, window_));
  Record record;
  FTRL_RETURN_IF_ERROR(Next(record));
  FTRL_RETURN_IF_ERROR(record.Check());
  if (record.kind() != RecordKind::kHeader)
    return DamagedError("it has no header");
  return ParseStrictly(record.payload(), header);
}

absl::Status RecordReader::Next(Record& record) {
  size_t size = 0;
  for (Flow flow = Flow::kIdle; flow == Flow::kIdle;) {
    FTRL_ASSIGN_OR_RETURN(flow, FillRecord(window_, size));
  }
  window_.Take(size, record.bytes);
  return absl::OkStatus();
}

absl::Status RecordReader::Peek(size_t payload_bytes, Record& start) {
  FTRL_RETURN_IF_ERROR(window_.Await(sizeof(RecordHeader)));
  FTRL_ASSIGN_OR_RETURN(const RecordHeader header,
                        ParseRecordHeader(window_.bytes(), window_.offset()));
  const size_t size =
      sizeof(header) + std::min<size_t>(payload_bytes, header.size);
  FTRL_RETURN_IF_ERROR(window_.Await(size));
  if (window_.bytes().size() < size) return CutShortError();
  start.bytes.Clear();
  start.bytes.Append(window_.bytes().substr(0, size));
  return absl::OkStatus();
}

absl::Status RecordReader::CheckEnd() {
  FTRL_RETURN_IF_ERROR(window_.Await(1));
  return window_.bytes().empty()
             ? absl::OkStatus()
             : DamagedError("there is extra data after its end");
}

absl::Status ParseStrictly(absl::string_view payload,
                           google::protobuf::Message& message) {
  if (!message.ParseFromArray(payload.data(),
                              static_cast<int>(payload.size()))) {
    return DamagedError("a record cannot be parsed");
  }
  const size_t size = message.ByteSizeLong();
  message.DiscardUnknownFields();
  return message.ByteSizeLong() == size ? absl::OkStatus()
                                        : NewerReleaseError();
}

absl::Status CutShortError() {
  return DataError("the file is cut short or damaged");
}

absl::Status DamagedError(absl::string_view detail) {
  return DataError("the file is damaged: ", detail);
}

absl::Status NewerReleaseError() {
  return absl::UnimplementedError(
      "the file uses a feature that this release does not support. Upgrade "
      "ftrl");
}

}  // namespace ftrl
