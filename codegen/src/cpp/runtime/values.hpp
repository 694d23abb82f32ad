// The public value types: errors, names, references, files and sections.

#ifndef SPECGEN_VALUES_HPP
#define SPECGEN_VALUES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

namespace specgen {

using Bytes = std::vector<std::uint8_t>;

/// The category of an `Error`.
enum class ErrorKind {
  truncated,
  out_of_range,
  bad_magic,
  unsupported_version,
  wrong_constant,
  bad_reference,
  left_over,
  duplicate_block,
  too_deep,
  too_large,
  packing,
  malformed,
  data_loss,
};

/// Returns the name of the enumerator.
inline const char* to_string(ErrorKind kind) {
  static constexpr const char* names[] = {
      "truncated",      "out_of_range",  "bad_magic", "unsupported_version",
      "wrong_constant", "bad_reference", "left_over", "duplicate_block",
      "too_deep",       "too_large",     "packing",   "malformed",
      "data_loss",
  };
  return names[static_cast<std::size_t>(kind)];
}

/// Invalid input, or a value that the format cannot represent.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message, std::optional<std::uint64_t> offset = {})
      : kind_(kind), message_(std::move(message)), offset_(offset) {
    update_description();
  }

  ErrorKind kind() const { return kind_; }
  /// The description of the error, without its location.
  const std::string& message() const { return message_; }
  /// The section that was being read or written, or an empty string.
  const std::string& section() const { return section_; }
  /// When reading, the offset in the file or, for a packed section, in its unpacked bytes.
  std::optional<std::uint64_t> offset() const { return offset_; }
  /// The path of the field, such as `lines[2].count`.
  std::string path() const { return path_.substr(!path_.empty() && path_[0] == '.'); }
  const char* what() const noexcept override { return what_.c_str(); }

  /// Prepends the field `name`, and optionally an element `index`, to the path.
  Error& within(const std::string& name, std::optional<std::size_t> index = {}) {
    // Longer paths are truncated to their innermost segments, which are the most useful.
    constexpr int max_path_segments = 24;
    if (segment_count_++ < max_path_segments) {
      if (index) path_.insert(0, "[" + std::to_string(*index) + "]");
      if (!name.empty()) path_.insert(0, "." + name);
      update_description();
    }
    return *this;
  }

  /// Sets the section name, unless it is already set.
  void in_section(const char* section, bool unpacked) {
    if (!section_.empty()) return;
    section_ = section;
    unpacked_ = unpacked;
    update_description();
  }

 private:
  void update_description() {
    std::string location;
    if (!section_.empty()) location += ", section " + section_;
    if (offset_)
      location += (unpacked_ ? ", unpacked offset " : ", offset ") + std::to_string(*offset_);
    if (!path_.empty()) location += ", field " + path();
    what_ = location.empty() ? message_ : location.substr(2) + ": " + message_;
  }

  ErrorKind kind_;
  std::string message_;
  std::optional<std::uint64_t> offset_;
  std::string section_, path_, what_;
  bool unpacked_ = false;
  int segment_count_ = 0;
};

/// A field whose values a writer omitted.
struct Loss {
  /// The record type, section or file that has the field. Empty for unknown blocks.
  std::string type_name;
  /// The field, or `#unknown` for unknown blocks.
  std::string field_name;
  /// The location of the first occurrence, as in `Error`.
  std::string section, path;
  /// The number of omitted values.
  std::uint64_t count = 0;
};

/// An encoded file, and the fields whose values were omitted from it.
struct WriteResult {
  std::string bytes;
  std::vector<Loss> losses;
};

/// Records compare field by field.
template <class T>
auto operator==(const T& a, const T& b) -> decltype(a.tie(), true) {
  return a.tie() == b.tie();
}
template <class T>
auto operator!=(const T& a, const T& b) -> decltype(a.tie(), true) {
  return !(a == b);
}
template <class T>
auto operator<(const T& a, const T& b) -> decltype(a.tie(), true) {
  return a.tie() < b.tie();
}

template <class Entry>
class Pool;

/// A table entry: an immutable value shared by its copies. A default-constructed `Ref` is unset,
/// and sorts before every `Ref` that is set.
template <class T>
class Ref {
 public:
  using Value = T;

  Ref() = default;
  Ref(T value) : value_(std::make_shared<const T>(std::move(value))) {}

  /// Returns the value, or an empty value if the reference is unset.
  const T& operator*() const {
    if (value_) return *value_;
    static const T empty{};
    return empty;
  }
  const T* operator->() const { return &**this; }
  explicit operator bool() const { return value_ != nullptr; }

  friend bool operator==(const Ref& a, const Ref& b) {
    return a.value_ == b.value_ || (a && b && *a == *b);
  }
  friend bool operator!=(const Ref& a, const Ref& b) { return !(a == b); }
  friend bool operator<(const Ref& a, const Ref& b) {
    return a.value_ != b.value_ && b && (!a || *a < *b);
  }

 private:
  template <class>
  friend class Pool;

  std::shared_ptr<const T> value_;
};

/// An entry of a string table: the string, or its hash if the file stores only the hash. Copies
/// share their bytes. Hashes sort by value, before all strings.
class Name {
 public:
  /// The state shared by all copies.
  struct Value {
    Value() = default;
    Value(std::string value) : text(std::move(value)) {}
    Value(std::uint64_t value) : hash(value) {}

    std::optional<std::uint64_t> hash;
    std::string text;

    std::tuple<bool, std::uint64_t, const std::string&> tie() const {
      return {!hash, hash.value_or(0), text};
    }
  };

  Name() = default;
  Name(std::string text) : entry_(Value(std::move(text))) {}
  Name(const char* text) : Name(std::string(text)) {}

  static Name hashed(std::uint64_t hash) { return Name(Ref<Value>(Value(hash))); }

  /// The hash, if the string is not known.
  std::optional<std::uint64_t> hash() const { return entry_->hash; }
  /// The string, or an empty string if only the hash is known.
  const std::string& text() const { return entry_->text; }

  friend bool operator==(const Name& a, const Name& b) {
    return &a.text() == &b.text() || *a.entry_ == *b.entry_;
  }
  friend bool operator!=(const Name& a, const Name& b) { return !(a == b); }
  friend bool operator<(const Name& a, const Name& b) {
    return &a.text() != &b.text() && *a.entry_ < *b.entry_;
  }

 private:
  friend class Pool<Name>;

  explicit Name(Ref<Value> entry) : entry_(std::move(entry)) {}

  Ref<Value> entry_;
};

/// The entries of a decoded table, which share one allocation and one reference count. Indexing
/// computes an address and touches only that count, which stays in the CPU cache.
template <class Entry>
class Pool {
  using Value = typename Entry::Value;

 public:
  /// Moves `values` into a shared allocation, and returns an entry for each value.
  static std::vector<Entry> make_entries(std::vector<Value> values) {
    const auto owner = std::make_shared<const std::vector<Value>>(std::move(values));
    std::vector<Entry> entries;
    entries.reserve(owner->size());
    for (const auto& value : *owner) entries.push_back(make_entry({owner, &value}));
    return entries;
  }

  /// `entries` must be an unmodified result of `make_entries`.
  explicit Pool(const std::vector<Entry>& entries)
      : first_(entries.empty() ? nullptr : get_pointer(entries[0])), size_(entries.size()) {}

  std::size_t size() const { return size_; }
  Entry operator[](std::uint64_t index) const { return make_entry({first_, first_.get() + index}); }

 private:
  using Pointer = std::shared_ptr<const Value>;

  static Pointer get_pointer(const Name& name) { return name.entry_.value_; }
  static Pointer get_pointer(const Ref<Value>& ref) { return ref.value_; }

  static Entry make_entry(Pointer pointer) {
    Ref<Value> ref;
    ref.value_ = std::move(pointer);
    return Entry(std::move(ref));
  }

  Pointer first_;
  std::size_t size_;
};

/// Base class of all file kinds.
struct File {
  std::uint64_t version = 0;
  /// The byte order, if the format supports both.
  bool big_endian = false;
  /// The spec options that the file is encoded with.
  std::set<std::string> options;
  /// Number of unknown blocks that were skipped. `write` requires 0.
  std::size_t skipped = 0;
};

/// Base class of all section kinds.
struct Section {
  /// All flag bits, including those that the spec does not define.
  std::uint64_t flags = 0;
  /// Section contents are stored by ascending rank, and in directory order within a rank.
  std::size_t rank = SIZE_MAX;

 protected:
  bool has_flag(int bit) const { return (flags >> bit & 1) != 0; }
  void set_flag(int bit, bool enabled) {
    flags = (flags & ~(std::uint64_t{1} << bit)) | std::uint64_t{enabled} << bit;
  }
};

/// A section of a kind that the spec does not define. It is written back as it was stored.
struct UnknownSection : Section {
  std::uint64_t kind = 0;
  Bytes data;
  /// The index in the directory. With an index past the end, the section is written last.
  std::size_t index = SIZE_MAX;
};

/// Creates the empty section for a slot of a layout.
template <class Kind>
Kind make_section(std::uint64_t group, std::size_t rank) {
  Kind section;
  section.flags = group;
  section.rank = rank;
  return section;
}

/// A file with a section directory.
template <class AnySection>
struct SectionedFile : File {
  /// The sections of known kinds, in directory order.
  std::vector<AnySection> sections;
  /// The other sections. They are separate, so that a visitor of `AnySection` need not handle them.
  std::vector<UnknownSection> unknown_sections;

  /// Returns all sections of type `Kind`.
  template <class Kind>
  std::vector<Kind*> all() {
    return filter_by_kind<Kind>(sections);
  }
  template <class Kind>
  std::vector<const Kind*> all() const {
    return filter_by_kind<const Kind>(sections);
  }

  /// Returns the section of type `Kind`. Throws `std::out_of_range` unless there is exactly one.
  template <class Kind>
  Kind& only() {
    return expect_single(all<Kind>());
  }
  template <class Kind>
  const Kind& only() const {
    return expect_single(all<Kind>());
  }

 private:
  template <class Kind, class Sections>
  static std::vector<Kind*> filter_by_kind(Sections& candidates) {
    std::vector<Kind*> found;
    for (auto& section : candidates)
      if (auto* match = std::get_if<std::remove_const_t<Kind>>(&section)) found.push_back(match);
    return found;
  }

  template <class Kind>
  static Kind& expect_single(const std::vector<Kind*>& found) {
    if (found.size() == 1) return *found[0];
    throw std::out_of_range("expected one section of the kind, found " +
                            std::to_string(found.size()) + "; use all()");
  }
};

}  // namespace specgen

#endif
