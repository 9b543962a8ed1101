#include "formats/json/field.hpp"

#include <fast_float/fast_float.h>
#include <rapidjson/document.h>

#include <charconv>
#include <istream>

#include "runtime/base/text.hpp"

namespace kp::json {
namespace {

using Size = rapidjson::SizeType;
constexpr std::size_t kSlack = 4;    // A character that is cut short is still read to its end.
constexpr int kDeepestNesting = 32;  // Our formats need 7.

[[noreturn]] void fail(const std::string& cause) { throw std::runtime_error(cause); }

// NOLINTBEGIN(readability-identifier-naming): these two have the names that RapidJSON calls.

/// RapidJSON's own for a std::istream takes several calls for each byte.
struct FileStream {
  using Ch = char;

  char Peek() const { return is_at_end() ? '\0' : static_cast<char>(bytes->sgetc()); }
  char Take() { return is_at_end() ? '\0' : (++taken, static_cast<char>(bytes->sbumpc())); }
  std::size_t Tell() const { return taken; }
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }
  bool is_at_end() const { return bytes->sgetc() == EOF; }

  std::streambuf* bytes;
  std::size_t taken = 0;
};

/// Passes values on to a document. If there are `keys`, only theirs.
class Builder {
 public:
  Builder(rapidjson::Document& out, const Keys& keys, const Keys& other_keys)
      : out_(out), keys_(keys), other_keys_(other_keys) {}

  bool is_complete() const { return is_complete_; }

  bool Null() { return skips_ || out_.Null(); }
  bool Bool(bool value) { return skips_ || out_.Bool(value); }
  bool String(const char* text, Size size, bool copy) {
    return skips_ || out_.String(text, size, copy);
  }
  // Numbers come as text, since RapidJSON's own conversion is not exact.
  bool RawNumber(const char* text, Size size, bool /*copy*/) {
    if (skips_) return true;
    std::uint64_t count = 0;
    const auto [stop, error] = std::from_chars(text, text + size, count);
    if (stop == text + size && error == std::errc()) return out_.Uint64(count);
    double number = 0;
    fast_float::from_chars(text, text + size, number);
    return out_.Double(number);
  }
  static bool Double(double /*value*/) { return false; }
  static bool Int(int /*value*/) { return false; }
  static bool Int64(std::int64_t /*value*/) { return false; }
  static bool Uint(unsigned /*value*/) { return false; }
  static bool Uint64(std::uint64_t /*value*/) { return false; }

  bool StartObject() { return descend(true) && (skips_ || out_.StartObject()); }
  bool Key(const char* text, Size size, bool copy) {
    if (depth_ == 1 && !keys_.empty()) {
      if (kept_ == keys_.size()) return finish();
      const std::string_view key(text, size);
      skips_ = std::count(keys_.begin(), keys_.end(), key) == 0;
      kept_ += skips_ ? 0 : 1;
      is_foreign_ = kept_ == 0 && std::count(other_keys_.begin(), other_keys_.end(), key) == 0;
    }
    return String(text, size, copy);
  }
  bool EndObject(Size size) {
    if (--depth_ == 0 && !keys_.empty()) return finish();
    return skips_ || out_.EndObject(size);
  }
  bool StartArray() {
    if (depth_ == 0) skips_ = is_list_ = out_.StartObject();  // As good as one with no keys.
    return descend(false) && (skips_ || out_.StartArray());
  }
  bool EndArray(Size size) { return --depth_ == 0 ? finish() : skips_ || out_.EndArray(size); }

 private:
  bool descend(bool is_object) {
    if (is_foreign_ || (is_list_ && is_object)) return finish();
    if (++depth_ <= kDeepestNesting) return true;
    fail(formatted("it nests deeper than the limit of {} levels", kDeepestNesting));
  }
  /// Stops the parser.
  bool finish() {
    is_complete_ = out_.EndObject(kept_);
    return false;
  }

  rapidjson::Document& out_;
  const Keys& keys_;
  const Keys& other_keys_;
  Size kept_ = 0;
  int depth_ = 0;
  bool skips_ = false;
  bool is_list_ = false;
  bool is_foreign_ = false;
  bool is_complete_ = false;
};

// NOLINTEND(readability-identifier-naming)

/// `has_run_out` says whether an error at that byte is at the end.
template <unsigned MoreFlags, class Stream, class HasRunOut>
auto parse(Stream& in, HasRunOut has_run_out, const Keys& keys = {}, const Keys& other_keys = {}) {
  for (const char of_byte_order_mark : {'\xef', '\xbb', '\xbf'}) {
    if (in.Peek() == of_byte_order_mark) in.Take();
  }
  auto read = [&](rapidjson::Document& out) {
    constexpr unsigned kFlags =
        MoreFlags | rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag;
    Builder builder(out, keys, other_keys);
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(in, builder);
    if (!result.IsError() || builder.is_complete()) return true;
    if (result.Code() == rapidjson::kParseErrorNumberTooBig)
      fail("it holds a number that is too large");
    if (!has_run_out(in.Tell()))
      fail(formatted("it is not JSON in UTF-8 (at byte {})", result.Offset() + 1));
    fail(result.Code() == rapidjson::kParseErrorDocumentEmpty
             ? "it is empty"
             : "it is cut short: the JSON ends too early");
  };
  auto document = std::make_shared<rapidjson::Document>();
  document->Populate(read);
  return document;
}

std::string_view text_in(const rapidjson::Value& value) {
  return {value.GetString(), value.GetStringLength()};
}

}  // namespace

std::optional<Field> Field::find(std::string_view name) const {
  expect(value_->IsObject(), "an object");
  for (const auto& member : value_->GetObject()) {
    // Keys are short, so a loop is faster than a call of memcmp.
    const std::string_view key = text_in(member.name);
    if (std::equal(key.begin(), key.end(), name.begin(), name.end(), std::equal_to<>()) &&
        !member.value.IsNull())
      return Field(member.value, name);
  }
  return std::nullopt;
}

Field Field::operator[](std::string_view name) const {
  const std::optional<Field> found = find(name);
  if (!found) fail(formatted(R"("{}" is missing from "{}")", name, name_));
  return *found;
}

std::string_view Field::text() const {
  expect(value_->IsString(), "a string");
  return text_in(*value_);
}

bool Field::flag() const {
  expect(value_->IsBool(), "true or false");
  return value_->GetBool();
}

double Field::number(double least, double most) const {
  expect(value_->IsNumber(), "a number");
  const double number = value_->GetDouble();
  expect(number >= least && number <= most, "in range");
  return number;
}

std::uint64_t Field::count(double most) const {
  const double number = this->number(0, most);
  return value_->IsUint64() ? value_->GetUint64() : static_cast<std::uint64_t>(number);
}

std::size_t Field::size() const {
  expect(value_->IsArray(), "an array");
  return value_->Size();
}

Field Field::item(std::size_t index) const { return {value_->Begin()[index], name_}; }

std::vector<Field> Field::items() const {
  std::vector<Field> all;
  all.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) all.push_back(item(i));
  return all;
}

std::vector<std::pair<std::string_view, Field>> Field::entries() const {
  expect(value_->IsObject(), "an object");
  std::vector<std::pair<std::string_view, Field>> all;
  for (const auto& member : value_->GetObject())
    all.emplace_back(text_in(member.name), Field(member.value, name_));
  return all;
}

void Field::refuse(const char* what) const { fail(formatted(R"("{}" is not {})", name_, what)); }

Document::Document(std::string text, const Format& format)
    : text_(std::make_shared<std::string>(std::move(text))) {
  text_->append(kSlack, '\0');
  rapidjson::InsituStringStream in(text_->data());
  values_ = parse<rapidjson::kParseInsituFlag>(
      in, [&](std::size_t at) { return at + kSlack >= text_->size(); });
  check(format);
}

Document::Document(std::istream& file, const Format& format, const Keys& keys,
                   const Keys& other_keys) {
  FileStream in{file.rdbuf()};
  values_ = parse<0>(
      in, [&](std::size_t /*at*/) { return in.is_at_end(); }, keys, other_keys);
  check(format);
}

Field Document::root() const { return {*values_, "the file"}; }

void Document::check(const Format& format) const {
  const auto name = values_->IsObject() ? root().find("format") : std::nullopt;
  if (!name || name->text() != format.name) fail(formatted("it is JSON, but not {}", format.what));
  if (const int version = root()["version"].small_count(); version > format.version) {
    fail(formatted("it has format version {}, and this release reads up to {}; use a newer one",
                   version, format.version));
  }
}

}  // namespace kp::json
