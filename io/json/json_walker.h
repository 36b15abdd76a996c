// Checks one line of JSON with simdjson, and tells a visitor of each value with
// its key.

#ifndef FTRL_IO_JSON_JSON_WALKER_H_
#define FTRL_IO_JSON_JSON_WALKER_H_

#include <simdjson.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "io/base/buffer.h"
#include "io/base/bytes.h"
#include "io/base/hash_tables.h"
#include "io/base/limits.h"
#include "io/base/text.h"
#include "io/rows/cell_value.h"
#include "io/rows/row_batch.h"

namespace ftrl {

struct JsonKey {
  // `raw` is the text after a key's opening quote, in a Buffer.
  bool IsAt(const char* raw) const {
    if (spelling.size() - 1 >= sizeof(head))
      return !spelling.empty() &&
             std::memcmp(raw, spelling.data(), spelling.size()) == 0;
    return (((LoadBytes<uint64_t>(raw) ^ head[0]) & head_mask[0]) |
            ((LoadBytes<uint64_t>(raw + 8) ^ head[1]) & head_mask[1])) == 0;
  }

  std::string name;      // Of its column, as in `ctx.os`.
  std::string spelling;  // With its closing quote; empty if it needs escapes.
  // A short `spelling` as words, and which of their bits it fills.
  std::array<uint64_t, 2> head = {};
  std::array<uint64_t, 2> head_mask = {};
  JsonKey* first_inside = nullptr;  // When it last held an object.
  JsonKey* next = nullptr;          // When it was last met.
  uint64_t last_object = 0;         // That it was met in.
  std::optional<uint32_t> cell;     // Once it has held a value.
  bool takes_objects = true;
  // Within so many lists, a value is just a category, and no other use is made
  // of it.
  int fast_path_depth = kMaxDepth;
};

// One thread at a time.
class KeyTree {
 public:
  JsonKey& root() { return root_; }
  size_t size() const { return keys_.size(); }

  // `key` is unescaped. The reference stays valid.
  JsonKey& Find(const JsonKey& parent, absl::string_view key, bool& is_new);

 private:
  JsonKey root_;
  std::deque<JsonKey> keys_;
  // The parent's address, and the key.
  HashMap<std::string, JsonKey*> by_path_;
  std::string path_;
};

struct JsonValue {
  CellValue cell() const {
    if (is_string) return text;
    return text == "true" || text == "false" ? CellValue::Of(text[0] == 't')
                                             : CellValue::Literal(text);
  }

  // A number's is as it was written; null's is empty.
  absl::string_view text = {};
  bool is_string = false;
  bool is_in_line = true;  // Else the text was unescaped into a copy.
  int lists = 0;           // How many it lies within.
  size_t index = 0;        // In the innermost of them.
};

bool IsJsonNumber(absl::string_view text);
// Of up to eight digits, with no branch on their count. `text` lies in a
// Buffer.
inline bool IsShortJsonInteger(absl::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (text.size() - 1 >= 8) return false;
  const uint64_t values = (LoadBytes<uint64_t>(text.data()) ^ kOnes * '0')
                          << (64 - 8 * text.size());
  return (((values + kOnes * 6) | values) & kOnes * 0xF0) == 0 &&
         ((text[0] != '0') | (text.size() == 1));
}
// Returns `line`, or a copy of it in `copy` in which each escape of half a
// surrogate pair is that of U+FFFD. JavaScript writes such halves when a string
// is cut within an emoji, and simdjson refuses them.
absl::string_view WithoutLoneSurrogates(absl::string_view line,
                                        Buffer<char>& copy);

BadRow WhyNotJson(absl::string_view line);
BadRow RepeatedKey(const JsonKey& key);

// A visitor has these. The last two return false to stop, with `fault` set.
//   bool OnNewKey(JsonKey&);  // False if that is one key too many.
//   void OnList(JsonKey&);
//   bool OnValue(JsonKey&, const JsonValue&, BadRow& fault);
//   bool OnMisplacedObject(JsonKey&, BadRow& fault);  // See takes_objects.
// One thread at a time.
template <typename Visitor>
class JsonWalker {
 public:
  explicit JsonWalker(Visitor& visitor) : visitor_(visitor) {}

  // `line` is trimmed and not empty, and lies in a Buffer. The texts of values
  // last until the next call. Returns false after setting fault().
  bool Walk(absl::string_view line) {
    line_ = line;
    has_escapes_ = line.find('\\') != absl::string_view::npos;
    if (has_escapes_) line = WithoutLoneSurrogates(line, copy_);
    simdjson::ondemand::document document;
    simdjson::ondemand::object row;
    if (parser_.iterate(line.data(), line.size(),
                        line.size() + simdjson::SIMDJSON_PADDING)
                .get(document) != 0 ||
        document.get_object().get(row) != 0)
      return Malformed();
    return WalkObject(keys_.root(), row,
                      {.is_in_line = line.data() == line_.data()}, 1) &&
           (document.current_location().error() == simdjson::OUT_OF_BOUNDS ||
            Malformed());
  }
  const BadRow& fault() const { return fault_; }

 private:
  // NOLINTBEGIN(misc-no-recursion): at most kMaxDepth deep.
  bool WalkObject(JsonKey& parent, simdjson::ondemand::object& object,
                  const JsonValue& place, int depth) {
    const uint64_t number = ++objects_;
    JsonKey** expected = &parent.first_inside;
    for (auto next : object) {
      if (next.error() != 0) return Malformed();
      simdjson::ondemand::field& field = next.value_unsafe();
      if (*expected == nullptr || !(*expected)->IsAt(field.key().raw()))
          [[unlikely]] {
        if (!FindKey(parent, field, *expected)) return false;
      }
      JsonKey& key = **expected;
      if (key.last_object == number) return Fail(RepeatedKey(key));
      key.last_object = number;
      if (!WalkValue(key, field.value(), place, depth)) return false;
      expected = &key.next;
    }
    return true;
  }

  [[gnu::always_inline]] bool WalkValue(JsonKey& key,
                                        simdjson::ondemand::value& value,
                                        JsonValue place, int depth) {
    const std::string_view token = value.raw_json_token();
    if (token.empty()) return Malformed();
    if (token[0] == '{' || token[0] == '[')
      return WalkInside(key, value, token[0], place, depth + 1);
    place.text = Trim({token.data(), token.size()});
    place.is_string = token[0] == '"';
    if (place.is_string && has_escapes_) {
      std::string_view text;
      if (value.get_string().get(text) != 0) return Malformed();
      place.text = {text.data(), text.size()};
      place.is_in_line = false;
    } else if (place.is_string) {
      if (value.get_raw_json_string().error() != 0) return Malformed();
      place.text = {place.text.data() + 1, place.text.size() - 2};
    } else if (!IsShortJsonInteger(place.text) && !IsJsonNumber(place.text) &&
               place.text != "true" && place.text != "false") {
      // Python writes NaN, though JSON has none.
      if (place.text != "null" && place.text != "NaN") return Malformed();
      place.text = "";
    }
    return visitor_.OnValue(key, place, fault_);
  }

  bool WalkInside(JsonKey& key, simdjson::ondemand::value& value, char bracket,
                  JsonValue place, int depth) {
    if (depth > kMaxDepth) {
      return Fail({"", absl::StrCat("the row is past the limit of ", kMaxDepth,
                                    " objects and lists within one another")});
    }
    if (bracket == '{') {
      simdjson::ondemand::object object;
      if (!key.takes_objects && !visitor_.OnMisplacedObject(key, fault_))
        return false;
      return value.get_object().get(object) == 0
                 ? WalkObject(key, object, place, depth)
                 : Malformed();
    }
    simdjson::ondemand::array list;
    if (value.get_array().get(list) != 0) return Malformed();
    visitor_.OnList(key);
    ++place.lists;
    place.index = 0;
    for (auto item : list) {
      if (item.error() != 0) return Malformed();
      if (!WalkValue(key, item.value_unsafe(), place, depth)) return false;
      ++place.index;
    }
    return true;
  }
  // NOLINTEND(misc-no-recursion)

  bool FindKey(const JsonKey& parent, simdjson::ondemand::field& field,
               JsonKey*& found) {
    std::string_view text;
    if (field.unescaped_key().get(text) != 0) return Malformed();
    const absl::string_view key(text.data(), text.size());
    if (parent.name.size() + key.size() > kMaxKeyBytes)
      return Fail({"", KeyTooLong(key)});
    bool is_new = false;
    found = &keys_.Find(parent, key, is_new);
    return !is_new ||
           (keys_.size() <= kMaxFields && visitor_.OnNewKey(*found)) ||
           Fail({"", TooManyKeys(), true});
  }

  bool Fail(BadRow why) {
    fault_ = std::move(why);
    return false;
  }
  [[gnu::cold]] bool Malformed() { return Fail(WhyNotJson(line_)); }

  Visitor& visitor_;
  simdjson::ondemand::parser parser_;
  KeyTree keys_;
  uint64_t objects_ = 0;
  absl::string_view line_;
  Buffer<char> copy_;
  bool has_escapes_ = false;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_JSON_JSON_WALKER_H_
