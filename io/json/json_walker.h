// Validates one line of JSON with simdjson, and passes each value and its key
// to a visitor. The walker remembers the order of the keys in earlier rows, so
// it usually identifies a key with a single comparison.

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

// One key within one parent object, and what is remembered about it.
struct JsonKey {
  // Returns true if `raw`, the text after an opening quote, starts with
  // `spelling`. `raw` must be in a Buffer, because this may read past the line.
  bool IsAt(const char* raw) const {
    if (spelling.size() - 1 >= sizeof(head))
      return !spelling.empty() &&
             std::memcmp(raw, spelling.data(), spelling.size()) == 0;
    return (((LoadBytes<uint64_t>(raw) ^ head[0]) & head_mask[0]) |
            ((LoadBytes<uint64_t>(raw + 8) ^ head[1]) & head_mask[1])) == 0;
  }

  std::string name;  // The column name, such as `ctx.os`.
  // The key and its closing quote. Empty if the key is long or needs escapes.
  std::string spelling;
  // The first 16 bytes of `spelling`, and a mask of the bits that they fill.
  std::array<uint64_t, 2> head = {};
  std::array<uint64_t, 2> head_mask = {};
  // Predictions from earlier rows: the first key inside this key's object, and
  // the key that follows this one.
  JsonKey* first_inside = nullptr;
  JsonKey* next = nullptr;
  // The serial number of the last object that had this key, to detect repeats.
  uint64_t last_object = 0;

  // The remaining members are set by the visitor. `cell` is the column index,
  // once the key has held a value.
  std::optional<uint32_t> cell;
  // If false, an object under this key is reported to OnMisplacedObject.
  bool takes_objects = true;
  // A value inside at least this many lists is a plain category with no other
  // use, so JsonParser can take its fast path.
  int fast_path_depth = kMaxDepth;
};

// Owns all keys that a walker has seen. This class is not thread-safe.
class KeyTree {
 public:
  JsonKey& root() { return root_; }
  size_t size() const { return keys_.size(); }

  // Returns the entry for the unescaped `key` within `parent`, and sets
  // `is_new` if it had to be created. The reference lives as long as the tree.
  JsonKey& Find(const JsonKey& parent, absl::string_view key, bool& is_new);

 private:
  JsonKey root_;
  std::deque<JsonKey> keys_;
  // Keyed by the parent's address followed by the key's text.
  HashMap<std::string, JsonKey*> by_path_;
  std::string path_;
};

// A string, number, boolean or null, and its position within any lists.
struct JsonValue {
  CellValue cell() const {
    if (is_string) return text;
    return text == "true" || text == "false" ? CellValue::Of(text[0] == 't')
                                             : CellValue::Literal(text);
  }

  // A number keeps its original spelling. The text of null is empty.
  absl::string_view text = {};
  bool is_string = false;
  bool is_in_line = true;  // False if `text` points into a temporary copy.
  int lists = 0;           // The number of enclosing lists.
  size_t index = 0;        // The position in the innermost list.
};

// Returns true if `text` is a number in JSON's grammar.
bool IsJsonNumber(absl::string_view text);

// Returns true if `text` is an unsigned JSON integer of up to eight digits. It
// tests all digits at once, so `text` must be in a Buffer.
inline bool IsShortJsonInteger(absl::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (text.size() - 1 >= 8) return false;
  const uint64_t values = (LoadBytes<uint64_t>(text.data()) ^ kOnes * '0')
                          << (64 - 8 * text.size());
  return (((values + kOnes * 6) | values) & kOnes * 0xF0) == 0 &&
         ((text[0] != '0') | (text.size() == 1));
}

// Returns `line` with each escaped unpaired surrogate replaced by U+FFFD, using
// `copy` as storage if anything changes. JavaScript writes such escapes when a
// string is cut in the middle of an emoji, and simdjson rejects them.
absl::string_view WithoutLoneSurrogates(absl::string_view line,
                                        Buffer<char>& copy);

// These build the errors for a malformed line and for a duplicate key.
BadRow WhyNotJson(absl::string_view line);
BadRow RepeatedKey(const JsonKey& key);

// A Visitor must have the methods below. The last two may set `fault` and
// return false to stop the walk.
//   bool OnNewKey(JsonKey&);  // Returns false if there are too many keys.
//   void OnList(JsonKey&);
//   bool OnValue(JsonKey&, const JsonValue&, BadRow& fault);
//   bool OnMisplacedObject(JsonKey&, BadRow& fault);  // See takes_objects.
// The visitor must outlive the walker. This class is not thread-safe.
template <typename Visitor>
class JsonWalker {
 public:
  // With `key_value_lists`, the list items that are pairs, such as
  // `{"key": "a", "value": 1}`, are visited as members of one object in place
  // of the list. The values of a key that repeats are visited as a list.
  JsonWalker(Visitor& visitor, bool key_value_lists)
      : visitor_(visitor), key_value_lists_(key_value_lists) {}

  // Visits the values of `line`, which must be trimmed, nonempty and stored in
  // a Buffer. Their text stays valid until the next call. On an error, sets
  // fault() and returns false; some values may have been visited by then.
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
  // What is known about a list item before it is visited.
  struct ListItem {
    JsonKey* key = nullptr;  // Null unless the item is a pair.
    bool repeats = false;    // Whether another pair of the list has this key.
    size_t index = 0;        // The number of earlier pairs that have it.
  };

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
        if (!FindFieldKey(parent, field, *expected)) return false;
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
      // NaN is not valid JSON, but Python writes it.
      if (place.text != "null" && place.text != "NaN") return Malformed();
      place.text = "";
    }
    return visitor_.OnValue(key, place, fault_);
  }

  bool WalkInside(JsonKey& key, simdjson::ondemand::value& value, char bracket,
                  JsonValue place, int depth) {
    if (depth > kMaxDepth) return TooDeep();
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
    const size_t outer_index = std::exchange(place.index, 0);
    ++place.lists;
    for (auto item : list) {
      if (item.error() != 0) return Malformed();
      if (IsObject(item.value_unsafe()) && key_value_lists_) {
        const size_t first = items_.size();
        const bool ok = FindPairs(key, list) &&
                        WalkPairs(key, list, first, place, outer_index, depth);
        items_.Resize(first);
        return ok;
      }
      if (!WalkValue(key, item.value_unsafe(), place, depth)) return false;
      ++place.index;
    }
    return true;
  }

  // Visits the items of `list` from `place.index` on. FindPairs has described
  // the list in `items_`, starting at `first`. `outer_index` is the position of
  // the list itself.
  [[gnu::noinline]] bool WalkPairs(JsonKey& parent,
                                   simdjson::ondemand::array list, size_t first,
                                   JsonValue place, size_t outer_index,
                                   int depth) {
    if (depth >= kMaxDepth) return TooDeep();
    if (list.reset().error() != 0) return Malformed();
    const size_t end = items_.size();
    const size_t first_unvisited = first + place.index;
    size_t at = first;
    for (auto next : list) {
      if (next.error() != 0 || at == end) return Malformed();
      const ListItem item = items_[at];
      if (at++ < first_unvisited) continue;
      simdjson::ondemand::value& value = next.value_unsafe();
      JsonValue inside = place;
      if (item.key != nullptr) {
        inside.lists -= !item.repeats;
        inside.index = item.repeats ? item.index : outer_index;
      }
      if (item.key == nullptr ? !WalkValue(parent, value, inside, depth)
                              : !WalkPair(*item.key, value, inside, depth + 1))
        return false;
      ++place.index;
    }
    return true;
  }

  bool WalkPair(JsonKey& key, simdjson::ondemand::value& value,
                const JsonValue& place, int depth) {
    simdjson::ondemand::object pair;
    if (value.get_object().get(pair) != 0) return Malformed();
    for (auto next : pair) {
      if (next.error() != 0) return Malformed();
      simdjson::ondemand::field& field = next.value_unsafe();
      if (IsNamed(field, "value") &&
          !WalkValue(key, field.value(), place, depth))
        return false;
    }
    return true;
  }
  // NOLINTEND(misc-no-recursion)

  static bool IsObject(simdjson::ondemand::value& value) {
    const std::string_view token = value.raw_json_token();
    return !token.empty() && token[0] == '{';
  }
  static bool IsNamed(const simdjson::ondemand::field& field,
                      absl::string_view name) {
    const char* const raw = field.key().raw();
    return absl::string_view(raw, name.size()) == name &&
           raw[name.size()] == '"';
  }

  // Appends an entry to `items_` for each item of `list`. This takes a pass of
  // its own, because a pair's value may precede its key, and because the first
  // value of a key is a list item only if the key comes again.
  [[gnu::noinline]] bool FindPairs(JsonKey& parent,
                                   simdjson::ondemand::array list) {
    if (list.reset().error() != 0) return Malformed();
    // Each item takes a serial number, so a key's `last_object` leads to the
    // previous pair that had it.
    const uint64_t first_number = objects_ + 1;
    const size_t first = items_.size();
    JsonKey** expected = &parent.first_inside;
    for (auto next : list) {
      if (next.error() != 0) return Malformed();
      const uint64_t number = ++objects_;
      ListItem item;
      if (IsObject(next.value_unsafe()) &&
          !FindPairKey(parent, next.value_unsafe(), *expected, item.key))
        return false;
      if (JsonKey* const key = item.key) {
        if (key->last_object >= first_number) {
          ListItem& previous =
              items_[first + (key->last_object - first_number)];
          previous.repeats = item.repeats = true;
          item.index = previous.index + 1;
        }
        key->last_object = number;
        expected = &key->next;
      }
      items_.Add(item);
    }
    return true;
  }

  // If the object `value` is a pair, sets `found` and the prediction `expected`
  // to the key that it names. Returns false only on an error.
  bool FindPairKey(JsonKey& parent, simdjson::ondemand::value& value,
                   JsonKey*& expected, JsonKey*& found) {
    simdjson::ondemand::object object;
    if (value.get_object().get(object) != 0) return Malformed();
    absl::string_view token;
    bool has_value = false;
    for (auto next : object) {
      if (next.error() != 0) return Malformed();
      simdjson::ondemand::field& field = next.value_unsafe();
      if (IsNamed(field, "value") && !std::exchange(has_value, true)) continue;
      if (!IsNamed(field, "key") || !token.empty()) return true;
      const std::string_view raw = field.value().raw_json_token();
      token = Trim({raw.data(), raw.size()});
      if (!IsJsonNumber(token) &&
          field.value().get_raw_json_string().error() != 0)
        return true;
    }
    if (!has_value || token.empty()) return true;
    if (!parent.takes_objects && !visitor_.OnMisplacedObject(parent, fault_))
      return false;

    const bool is_string = token[0] == '"';
    if (!is_string || expected == nullptr || !expected->IsAt(&token[1])) {
      std::string_view text(token.data(), token.size());
      // simdjson has room to unescape each string only once, so that waits
      // until the object is known to be a pair.
      if (is_string && (object.reset().error() != 0 ||
                        object.find_field("key").get_string().get(text) != 0))
        return Malformed();
      if (!FindKey(parent, {text.data(), text.size()}, expected)) return false;
    }
    found = expected;
    return true;
  }

  bool FindFieldKey(const JsonKey& parent, simdjson::ondemand::field& field,
                    JsonKey*& found) {
    std::string_view text;
    if (field.unescaped_key().get(text) != 0) return Malformed();
    return FindKey(parent, {text.data(), text.size()}, found);
  }

  bool FindKey(const JsonKey& parent, absl::string_view key, JsonKey*& found) {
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
  [[gnu::cold]] bool TooDeep() {
    return Fail({"", absl::StrCat("the row exceeds the limit of ", kMaxDepth,
                                  " levels of nested objects and lists")});
  }

  Visitor& visitor_;
  const bool key_value_lists_;
  simdjson::ondemand::parser parser_;
  KeyTree keys_;
  uint64_t objects_ = 0;
  absl::string_view line_;
  Buffer<char> copy_;
  bool has_escapes_ = false;
  // A stack of the items of the lists that WalkPairs is visiting.
  Buffer<ListItem> items_;
  BadRow fault_;
};

}  // namespace ftrl

#endif  // FTRL_IO_JSON_JSON_WALKER_H_
