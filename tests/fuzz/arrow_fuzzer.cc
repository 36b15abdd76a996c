#include "tests/fuzz/arrow_fuzzer.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "io/base/bytes.h"
#include "io/memory/arrow_rows.h"
#include "tests/support/arrow_builder.h"

namespace ftrl {
namespace {

// The expected result for a row, or for one item of an array.
struct ParsedRow {
  void Add(const ParsedRow& part) {
    is_bad |= part.is_bad;
    features.insert(features.end(), part.features.begin(), part.features.end());
  }
  // Ignores the order of the features, and the features of a bad row.
  bool Matches(const ParsedRow& other) const {
    return is_bad == other.is_bad &&
           (is_bad || std::ranges::is_permutation(features, other.features));
  }

  bool is_bad = false;
  std::vector<std::pair<uint64_t, float>> features;  // Hashes and values.
};
using ParsedRows = std::vector<ParsedRow>;

void AbortUnlessOk(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << "FuzzArrow: " << status << "\n";
  std::abort();
}

// Asking for `names` makes the parser read cell by cell, and not by tile.
ParsedRows ParseBatches(std::vector<ArrowData> batches,
                        const InputOptions& options, bool names) {
  size_t row_count = 0;
  for (const ArrowData& batch : batches) row_count += batch.length;
  const std::vector<float> labels(row_count);
  Targets targets;
  targets.labels = labels;
  const InputPath input =
      ArrowInput({"rows", kNominalSize}, OpenerOf(std::move(batches)), targets);
  InputRequest request;
  request.options = options;
  LayoutBinder binder(request);
  const std::unique_ptr<BlockSplitter> splitter = input.source->Open(binder);
  AbortUnlessOk(splitter->ReadHead().status());
  const FileLayout& layout = splitter->layout();
  FieldTable fields;
  const std::unique_ptr<Parser> parser =
      layout.make_parser(layout, {.fields = true, .names = names}, fields);

  Block block;
  RowBatch batch;
  FeatureRows features;
  while (true) {
    const absl::StatusOr<Flow> flow = splitter->Next(0, block);
    AbortUnlessOk(flow.status());
    if (*flow == Flow::kEnd) break;
    if (*flow != Flow::kData) continue;
    AbortUnlessOk(parser->Start(block));
    while (!parser->done()) parser->Parse(50, batch, features);
  }
  if (features.rows() != row_count) std::abort();
  ParsedRows rows(row_count);
  for (size_t r = 0; r < row_count; ++r) {
    rows[r].is_bad = batch.bad_rows.contains(r);
    for (size_t i = features.offsets[r]; i < features.offsets[r + 1]; ++i)
      rows[r].features.emplace_back(features.hashes[i], features.value(i));
  }
  return rows;
}

// Reads `leaf` as the only column of a table.
ParsedRows ParseFlat(const std::string& name, const ArrowData& leaf,
                     const InputOptions& options) {
  return ParseBatches({StructArray({Named(name, leaf)})}, options, true);
}

struct LeafType {
  const char* format;
  int width;  // In bytes, or one of the constants below.
};
constexpr int kAnyText = -1;
constexpr int kAnyBinary = -2;
constexpr auto kLeafTypes =
    std::to_array<LeafType>({{"u", kAnyText},   {"U", kAnyText},
                             {"vu", kAnyText},  {"z", kAnyBinary},
                             {"Z", kAnyBinary}, {"vz", kAnyBinary},
                             {"w:0", 0},        {"w:3", 3},
                             {"w:16", 16},      {"n", 0},
                             {"b", 1},          {"c", 1},
                             {"C", 1},          {"s", 2},
                             {"S", 2},          {"i", 4},
                             {"I", 4},          {"l", 8},
                             {"L", 8},          {"f", 4},
                             {"g", 8},          {"d:9,2,32", 4},
                             {"d:18,-3,64", 8}, {"d:38,10", 16},
                             {"tdD", 4},        {"tdm", 8},
                             {"tts", 4},        {"ttm", 4},
                             {"ttu", 8},        {"ttn", 8},
                             {"tss:", 8},       {"tsm:UTC", 8},
                             {"tsu:", 8},       {"tsn:Europe/Oslo", 8}});
constexpr std::array kMapKeys = {"a", "b", "a key of more than 12 bytes"};

// An array, and what each of its items should give.
struct KnownArray {
  ArrowData data;
  ParsedRows items;
};

// Makes an array of a given length. Every array of one maker has the same type,
// as the batches of a stream must.
using ArrayMaker = std::function<KnownArray(int length)>;

class TableGenerator {
 public:
  explicit TableGenerator(absl::string_view bytes)
      : bytes_(bytes), counter_(Checksum(bytes)) {}

  // Returns a number below `limit`, which is at most 256. Once the bytes have
  // run out, the numbers are pseudorandom.
  int Draw(size_t limit) {
    const uint64_t number = used_ < bytes_.size()
                                ? static_cast<uint8_t>(bytes_[used_++])
                                : MixBits(++counter_);
    return static_cast<int>(number % limit);
  }

  // The maker must not outlive the generator.
  ArrayMaker Table() { return Sliced(Struct("", 0, false), false); }

  // Gives the roles of the table's columns.
  const InputOptions& options() const { return options_; }

 private:
  static constexpr int kMaxNesting = 4;

  // NOLINTBEGIN(misc-no-recursion): at most kMaxNesting deep.
  ArrayMaker AnyType(const std::string& name, int depth, bool in_list) {
    const int kind = depth < kMaxNesting ? Draw(8) : 0;
    if (kind == 1) return Sliced(Struct(name, depth, in_list));
    if (kind == 2 && !in_list) return Sliced(List(name, depth));
    if (kind == 3 && !in_list) return Sliced(Map(name));
    const ArrayMaker leaf = Sliced(Leaf(name, in_list));
    return kind == 4 ? Sliced(Dictionary(leaf)) : leaf;
  }

  ArrayMaker Struct(const std::string& name, int depth, bool in_list) {
    std::vector<ArrayMaker> makers(1 + Draw(depth == 0 ? 6 : 3));
    for (size_t k = 0; k < makers.size(); ++k) {
      makers[k] = AnyType(absl::StrCat(name, depth == 0 ? "c" : ".c", k),
                          depth + 1, in_list);
    }
    return [makers](int length) {
      std::vector<ArrowData> children;
      ParsedRows rows(length);
      for (size_t k = 0; k < makers.size(); ++k) {
        const KnownArray child = makers[k](length);
        children.push_back(Named(absl::StrCat("c", k), child.data));
        for (int r = 0; r < length; ++r) rows[r].Add(child.items[r]);
      }
      return KnownArray{StructArray(children), rows};
    };
  }

  ArrayMaker List(const std::string& name, int depth) {
    const int fixed_size = Draw(2) == 0 ? -1 : Draw(4);
    const std::string format = fixed_size >= 0 ? absl::StrCat("+w:", fixed_size)
                               : Draw(2) == 0  ? "+l"
                                               : "+L";
    return ListOf(format, fixed_size, AnyType(name, depth + 1, true));
  }
  // NOLINTEND(misc-no-recursion)

  // With a negative `fixed_size`, each list has up to three items.
  ArrayMaker ListOf(const std::string& format, int fixed_size,
                    const ArrayMaker& make_items) {
    return [=, this](int length) {
      std::vector<int> sizes(length);
      for (int& size : sizes) size = fixed_size >= 0 ? fixed_size : Draw(4);
      const KnownArray items =
          make_items(std::accumulate(sizes.begin(), sizes.end(), 0));
      ParsedRows rows(length);
      auto item = items.items.begin();
      for (int r = 0; r < length; ++r) {
        for (int k = 0; k < sizes[r]; ++k) rows[r].Add(*item++);
      }
      return KnownArray{ListArray(format, sizes, items.data), rows};
    };
  }

  // The entries take the keys in turn, so no map of three repeats one.
  ArrayMaker Map(const std::string& name) {
    const LeafType type = kLeafTypes[Draw(kLeafTypes.size())];
    const std::string key_format = std::array{"u", "U", "vu"}[Draw(3)];
    const auto make_entries = [=, this](int length) {
      const ArrowData leaf = RandomLeaf(type, length);
      std::array<ParsedRows, kMapKeys.size()> by_key;
      for (size_t k = 0; k < kMapKeys.size(); ++k)
        by_key[k] = ParseFlat(absl::StrCat(name, ".", kMapKeys[k]), leaf, {});
      KnownArray values = {leaf, {}};
      std::vector<std::string> keys;
      for (int i = 0; i < length; ++i) {
        keys.emplace_back(kMapKeys[i % kMapKeys.size()]);
        values.items.push_back(by_key[i % kMapKeys.size()][i]);
      }
      AddNulls(values);
      return KnownArray{MapEntries(LeafArray(key_format, keys), values.data),
                        values.items};
    };
    return ListOf("+m", -1, Sliced(make_entries, false));
  }

  ArrayMaker Dictionary(const ArrayMaker& make_values) {
    const std::string format(1, "cCsSiIlL"[Draw(8)]);
    return [=, this](int length) {
      const KnownArray values = make_values(1 + Draw(20));
      std::vector<int> indices(length);
      ParsedRows items;
      for (int& index : indices) {
        index = Draw(values.items.size());
        items.push_back(values.items[index]);
      }
      return KnownArray{DictionaryArray(format, indices, values.data), items};
    };
  }

  ArrayMaker Leaf(const std::string& name, bool in_list) {
    // Plain strings have the most pointer arithmetic, so half are those.
    const LeafType type =
        kLeafTypes[Draw(2) == 0 ? Draw(2) : Draw(kLeafTypes.size())];
    // A list of numbers names its features by index, so it has no flat form.
    const int role = in_list ? 0 : Draw(12);
    InputOptions own;
    if (role == 1) own.add_bucket(name);
    if (role == 2) own.add_numeric(name);
    if (role == 3) own.add_multi(name);
    if (role == 4 && !options_.has_time()) own.set_time(name);
    options_.MergeFrom(own);
    return [=, this](int length) {
      const ArrowData leaf = RandomLeaf(type, length);
      return KnownArray{leaf, ParseFlat(name, leaf, own)};
    };
  }

  ArrowData RandomLeaf(LeafType type, int length) {
    std::vector<std::string> items(length);
    for (std::string& item : items) item = RandomItem(type.width);
    const ArrowData leaf = LeafArray(type.format, items);
    return leaf.format == "w:16" ? WithExtension("arrow.uuid", leaf) : leaf;
  }

  std::string RandomItem(int width) {
    static constexpr std::array kWords = {
        "",    "7",   "7.0", "-1e3",       "True",
        " 2 ", "a,b", "é",   "2024-03-14", "2024-03-14 09:30:00.5+01:00"};
    std::string item;
    if (width == kAnyText) {
      item = kWords[Draw(kWords.size())];
      if (Draw(4) == 0) item.append(Draw(40), '0');
      return item;
    }
    item.resize(width == kAnyBinary ? Draw(20) : width);
    // Small numbers are the ones that are valid in every role.
    const size_t random_bytes = Draw(4) == 0 ? item.size() : 1;
    for (size_t i = 0; i < std::min(random_bytes, item.size()); ++i)
      item[i] = static_cast<char>(Draw(256));
    return item;
  }

  // Makes none, a few or all of the items null.
  void AddNulls(KnownArray& array) {
    const int one_in = std::array{0, 0, 0, 9, 9, 9, 2, 1}[Draw(8)];
    if (one_in == 0) return;
    std::vector<bool> is_null;
    for (ParsedRow& item : array.items) {
      is_null.push_back(Draw(one_in) == 0);
      if (is_null.back()) item = {};
    }
    array.data = WithNulls(array.data, is_null);
    if (Draw(4) == 0) array.data.null_count = -1;
  }

  // May give each array an offset, and if `nullable`, nulls.
  ArrayMaker Sliced(const ArrayMaker& make, bool nullable = true) {
    return [=, this](int length) {
      const int offset = Draw(2) == 0 ? 0 : Draw(20);
      KnownArray array = make(offset + length);
      if (nullable) AddNulls(array);
      array.data = DropFirst(array.data, offset);
      array.items.erase(array.items.begin(), array.items.begin() + offset);
      return array;
    };
  }

  const absl::string_view bytes_;
  size_t used_ = 0;
  uint64_t counter_;
  InputOptions options_;
};

}  // namespace

void FuzzArrow(absl::string_view bytes) {
  TableGenerator generator(bytes);
  const ArrayMaker make_batch = generator.Table();
  std::vector<ArrowData> batches(1 + generator.Draw(3));
  ParsedRows expected;
  for (ArrowData& batch : batches) {
    // Some batches are empty, and some have several tiles of 64 rows.
    const KnownArray rows =
        make_batch(generator.Draw(generator.Draw(2) == 0 ? 4 : 140));
    batch = rows.data;
    expected.insert(expected.end(), rows.items.begin(), rows.items.end());
  }
  for (const bool names : {false, true}) {
    const ParsedRows rows = ParseBatches(batches, generator.options(), names);
    for (size_t r = 0; r < rows.size(); ++r) {
      if (!rows[r].Matches(expected[r]))
        AbortUnlessOk(absl::InternalError(absl::StrCat("row ", r, " differs")));
    }
  }
}

}  // namespace ftrl
