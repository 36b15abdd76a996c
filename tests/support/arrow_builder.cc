#include "tests/support/arrow_builder.h"

#include <array>
#include <deque>
#include <iterator>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace ftrl {
namespace {

std::string PackedBits(const std::vector<bool>& bits) {
  std::string bytes((bits.size() + 7) / 8, '\0');
  for (size_t i = 0; i < bits.size(); ++i) bytes[i / 8] |= bits[i] << i % 8;
  return bytes;
}

// Truncates `number` to `width` bytes.
std::string IntegerBytes(int64_t number, size_t width) {
  return RawBytes(number).substr(0, width);
}

std::string OffsetBuffer(const std::vector<int>& sizes, bool is_large) {
  const size_t width = is_large ? 8 : 4;
  std::string offsets = IntegerBytes(0, width);
  int64_t end = 0;
  for (const int size : sizes) offsets += IntegerBytes(end += size, width);
  return offsets;
}

// Long items alternate between two data buffers.
std::vector<std::string> ViewBuffers(const std::vector<std::string>& items) {
  constexpr size_t kMaxInline = 12;
  std::string views;
  std::array<std::string, 2> data;
  int32_t buffer = 0;
  for (const std::string& item : items) {
    AppendBytes(static_cast<int32_t>(item.size()), views);
    if (item.size() <= kMaxInline) {
      views += item + std::string(kMaxInline - item.size(), '\0');
      continue;
    }
    views += item.substr(0, 4);
    AppendBytes(buffer, views);
    AppendBytes(static_cast<int32_t>(data[buffer].size()), views);
    data[buffer] += item;
    buffer ^= 1;
  }
  const std::array<uint64_t, 2> sizes = {data[0].size(), data[1].size()};
  return {"", views, data[0], data[1], RawBytes(sizes)};
}

// Owns all that one exported ArrowSchema or ArrowArray points to.
template <typename Structure>
struct ExportedNode {
  static void Release(Structure* structure) {
    delete static_cast<ExportedNode*>(structure->private_data);
    structure->release = nullptr;
  }

  const char* CopyToHeap(absl::string_view bytes) {
    if (bytes.empty()) return nullptr;
    return blocks.emplace_back(bytes.begin(), bytes.end()).data();
  }

  std::deque<std::vector<char>> blocks;
  std::deque<Owned<Structure>> nested;
  std::vector<const void*> buffers;
  std::vector<Structure*> children;
};

void SetFields(const ArrowData& data, ExportedNode<ArrowSchema>& node,
               ArrowSchema& out) {
  out.format = node.CopyToHeap(data.format + '\0');
  out.name = node.CopyToHeap(data.name + '\0');
  out.metadata = node.CopyToHeap(data.metadata);
  constexpr int64_t kNullableFlag = 2;
  out.flags = data.nullable ? kNullableFlag : 0;
}

void SetFields(const ArrowData& data, ExportedNode<ArrowArray>& node,
               ArrowArray& out) {
  out.length = data.length;
  out.null_count = data.null_count;
  out.offset = data.offset;
  node.buffers.reserve(data.buffers.size());
  for (const std::string& buffer : data.buffers)
    node.buffers.push_back(node.CopyToHeap(buffer));
  out.n_buffers = std::ssize(node.buffers);
  out.buffers = node.buffers.data();
}

template <typename Structure>
// NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the test's type.
Structure* ExportTo(const ArrowData& data, Structure& out) {
  auto* const node = new ExportedNode<Structure>;
  out = {};
  out.private_data = node;
  out.release = ExportedNode<Structure>::Release;
  SetFields(data, *node, out);
  node->children.reserve(data.children.size());
  for (const auto& child : data.children) {
    node->children.push_back(
        ExportTo<Structure>(*child, node->nested.emplace_back()));
  }
  out.n_children = std::ssize(node->children);
  out.children = node->children.data();
  if (data.dictionary) {
    out.dictionary =
        ExportTo<Structure>(*data.dictionary, node->nested.emplace_back());
  }
  return &out;
}

struct BatchStream {
  static BatchStream& Of(ArrowArrayStream* stream) {
    return *static_cast<BatchStream*>(stream->private_data);
  }
  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    ExportTo(Of(stream).batches.front(), *out);
    return 0;
  }
  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    BatchStream& self = Of(stream);
    *out = {};
    if (self.next < self.batches.size())
      ExportTo(self.batches[self.next++], *out);
    return 0;
  }
  static const char* GetLastError(ArrowArrayStream* /*stream*/) {
    return nullptr;
  }
  static void Release(ArrowArrayStream* stream) {
    delete &Of(stream);
    stream->release = nullptr;
  }

  std::vector<ArrowData> batches;
  size_t next = 0;
};

}  // namespace

ArrowData LeafArray(const std::string& format,
                    const std::vector<std::string>& items) {
  ArrowData array = {format, std::ssize(items)};
  std::string bytes;
  std::vector<int> sizes;
  for (const std::string& item : items) {
    bytes += item;
    sizes.push_back(static_cast<int>(item.size()));
  }
  if (format == "n") {
    array.null_count = array.length;
  } else if (format == "b") {
    std::vector<bool> bits;
    for (const char byte : bytes) bits.push_back((byte & 1) != 0);
    array.buffers = {std::string(), PackedBits(bits)};
  } else if (format == "vu" || format == "vz") {
    array.buffers = ViewBuffers(items);
  } else if (format == "u" || format == "z") {
    array.buffers = {std::string(), OffsetBuffer(sizes, false), bytes};
  } else if (format == "U" || format == "Z") {
    array.buffers = {std::string(), OffsetBuffer(sizes, true), bytes};
  } else {
    array.buffers = {std::string(), bytes};
  }
  return array;
}

ArrowData DictionaryArray(const std::string& format,
                          const std::vector<int>& indices, ArrowData values) {
  const size_t width = size_t{1}
                       << absl::string_view("cCsSiIlL").find(format) / 2;
  std::vector<std::string> items;
  items.reserve(indices.size());
  for (const int index : indices) items.push_back(IntegerBytes(index, width));
  ArrowData array = LeafArray(format, items);
  array.dictionary = std::make_shared<ArrowData>(std::move(values));
  return array;
}

ArrowData ListArray(const std::string& format, const std::vector<int>& sizes,
                    ArrowData items) {
  ArrowData array = {format, std::ssize(sizes), {std::string()}};
  if (!absl::StartsWith(format, "+w:"))
    array.buffers.push_back(OffsetBuffer(sizes, format == "+L"));
  array.children.push_back(std::make_shared<ArrowData>(std::move(items)));
  return array;
}

ArrowData MapEntries(ArrowData keys, ArrowData values) {
  keys.nullable = false;
  ArrowData entries = StructArray(
      {Named("key", std::move(keys)), Named("value", std::move(values))});
  entries.nullable = false;
  return Named("entries", std::move(entries));
}

ArrowData StructArray(const std::vector<ArrowData>& children) {
  ArrowData array = {"+s", children.front().length, {std::string()}};
  for (const ArrowData& child : children)
    array.children.push_back(std::make_shared<ArrowData>(child));
  return array;
}

ArrowData Named(std::string name, ArrowData array) {
  array.name = std::move(name);
  return array;
}

ArrowData WithExtension(const std::string& extension, ArrowData array) {
  array.metadata = RawBytes(int32_t{2});
  for (const std::string& text : std::array<std::string, 4>{
           "ARROW:extension:metadata", "", "ARROW:extension:name", extension}) {
    AppendBytes(static_cast<int32_t>(text.size()), array.metadata);
    array.metadata += text;
  }
  return array;
}

ArrowData WithNulls(ArrowData array, const std::vector<bool>& is_null) {
  if (array.format == "n") return array;
  std::vector<bool> is_valid(array.offset);
  array.null_count = 0;
  for (const bool null : is_null) {
    is_valid.push_back(!null);
    array.null_count += null;
  }
  array.buffers[0] = PackedBits(is_valid);
  return array;
}

ArrowData DropFirst(ArrowData array, int64_t count) {
  for (int64_t i = array.offset;
       i < array.offset + count && array.null_count > 0; ++i) {
    array.null_count -=
        array.format == "n" || (array.buffers[0][i / 8] >> i % 8 & 1) == 0;
  }
  array.offset += count;
  array.length -= count;
  return array;
}

ArrowOpener OpenerOf(std::vector<ArrowData> batches) {
  return [batches = std::move(batches)](const std::string& /*name*/,
                                        ArrowArrayStream& stream,
                                        int64_t& /*rows*/) {
    stream = {BatchStream::GetSchema, BatchStream::GetNext,
              BatchStream::GetLastError, BatchStream::Release,
              new BatchStream{batches}};
    return absl::OkStatus();
  };
}

}  // namespace ftrl
