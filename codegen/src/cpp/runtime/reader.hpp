// The reader's primitives for records, lists, tables, streams and indexes.
//
// `sampleprof_spec::program::Primitive` specifies each primitive.

#ifndef SPECGEN_READER_HPP
#define SPECGEN_READER_HPP

#include <any>

#include "cursor.hpp"

namespace specgen {

struct StreamCatalog;

/// Every method throws `Error` on invalid input.
///
/// A function that reads a record or an element is a template argument, so that it can be inlined.
/// Records and lists add their path segments while an error propagates, at no cost to valid input.
class Reader : public Cursor {
  template <auto read>
  using ValueOf = std::invoke_result_t<decltype(read), Reader&>;
  template <auto read>
  using ListOf = std::vector<ValueOf<read>>;

 public:
  /// `data` and `settings` must outlive the reader. If `catalog` is not null, the reader is lazy:
  /// it adds streams and indexes to `catalog` and decodes no stream.
  Reader(std::string_view data, const Settings& settings, const std::vector<Switch>& options,
         StreamCatalog* catalog)
      : Cursor(data, settings, options), catalog_(catalog) {}

  /// Reads a whole file.
  template <class Kind>
  Kind read_file(Kind (*read)(Reader&), const std::set<std::string>& options) {
    Kind file = read(*this);
    check_consumed();
    static_cast<File&>(file) = {version_, big_endian_, options, skipped_block_count_};
    return file;
  }

  bool is_lazy() const { return catalog_ != nullptr; }

  template <class Entry>
  [[gnu::always_inline]] std::uint64_t read_key(const char* name, Table<Entry> table,
                                                Int encoding) {
    const auto start = get_offset();
    const auto index = read_uint(name, encoding);
    const auto* stored = find_table(table);
    const auto size = stored ? stored->entries.size() : 0;
    if (index >= size) throw_bad_reference(name, index, table.name, size, start);
    return index;
  }

  template <class Entry>
  [[gnu::always_inline]] Entry read_ref(const char* name, Table<Entry> table, Int encoding) {
    const auto index = read_key(name, table, encoding);
    return find_table(table)->entries[index];
  }

  template <auto read>
  ValueOf<read> read_record(const char* name) {
    try {
      return read(*this);
    } catch (Error& error) {
      error.within(name);
      throw;
    }
  }

  template <auto read>
  [[gnu::always_inline]] ListOf<read> read_list(const char* name, std::uint64_t count) {
    return count == 0 ? ListOf<read>() : read_nonempty_list<read>(name, count);
  }

  template <auto read>
  ListOf<read> read_list_to_end(const char* name, std::uint64_t alignment) {
    ListOf<read> list;
    while (get_remaining() >= alignment) {
      if (list.size() == limits_.count) throw_list_too_long(name);
      append_element<read>(name, list);
    }
    skip_rest();
    return list;
  }

  template <auto read>
  ListOf<read> read_stream(const char* name, std::string_view stream);

  template <class Entry>
  void register_table(Table<Entry> table, const char* digest, const std::vector<Entry>& entries) {
    tables_.resize(std::max(tables_.size(), table.number + 1));
    tables_[table.number] =
        std::make_shared<StoredTable<Entry>>(StoredTable<Entry>{Pool<Entry>(entries), digest, {}});
  }

  void register_span(Table<Name> table, std::uint64_t group, std::uint64_t start,
                     std::uint64_t length) {
    find_table(table)->spans[group] = {start, length};
  }

  std::uint64_t get_span_start(Table<Name> table, std::uint64_t group) const {
    return find_span(find_table(table), group).start;
  }

  std::uint64_t get_span_length(Table<Name> table, std::uint64_t group) const {
    return find_span(find_table(table), group).length;
  }

  template <class Entry>
  void register_index(std::string_view stream, std::string_view key, Table<Entry> table,
                      bool is_from_file, const IntegerVector& keys, const IntegerVector& offsets);

 private:
  friend class LazyReader;

  template <class Entry>
  struct StoredTable {
    Pool<Entry> entries;
    const char* digest;
    Spans spans;
  };

  /// Converts to the result of `read`, so that `emplace_back` constructs it without a move.
  template <auto read>
  struct DeferredRead {
    Reader& reader;
    operator ValueOf<read>() const { return read(reader); }
  };

  /// Returns the active table, or null.
  template <class Entry>
  StoredTable<Entry>* find_table(Table<Entry> table) const {
    if (table.number >= tables_.size()) return nullptr;
    return static_cast<StoredTable<Entry>*>(tables_[table.number].get());
  }

  template <auto read>
  ListOf<read> read_nonempty_list(const char* name, std::uint64_t count) {
    check_count(name, count);
    // Nested lists can all declare counts that cover the same bytes, so preallocation is bounded.
    constexpr std::uint64_t max_preallocated = 1024;
    ListOf<read> list;
    list.reserve(static_cast<std::size_t>(std::min(count, max_preallocated)));
    for (; count > 0; --count) append_element<read>(name, list);
    return list;
  }

  template <auto read>
  void append_element(const char* name, ListOf<read>& list) {
    try {
      list.emplace_back(DeferredRead<read>{*this});
    } catch (Error& error) {
      error.within(name, list.size());
      throw;
    }
  }

  [[noreturn]] void throw_bad_reference(const char* name, std::uint64_t index, const char* table,
                                        std::size_t size, std::uint64_t offset) const {
    const auto message = format_text("index {} is out of bounds for table ", {index}) + table +
                         format_text(" of size {}", {size});
    fail_at(name, ErrorKind::bad_reference, message, offset);
  }

  StreamCatalog* catalog_;
  /// The `StoredTable` of each table number.
  std::vector<std::shared_ptr<void>> tables_;
};

/// The streams and indexes that a lazy reader has located.
struct StreamCatalog {
  struct Stream {
    std::string_view id;
    /// A reader at the first record.
    Reader start;
    /// The function that reads a record.
    std::any read;
  };

  template <class Entry>
  struct Index {
    bool is_from_file;
    /// Sorted tuples of key, position in the stored index, and record offset.
    std::vector<std::tuple<Entry, std::size_t, std::uint64_t>> entries;
  };

  std::vector<Stream> streams;
  /// Each `Index`, keyed by stream id, key field, group and ordinal.
  std::map<std::tuple<std::string_view, std::string_view, std::uint64_t, std::uint64_t>, std::any>
      indexes;
};

template <auto read>
Reader::ListOf<read> Reader::read_stream(const char* name, std::string_view stream) {
  if (catalog_) {
    catalog_->streams.push_back({stream, *this, read});
    skip_rest();
  }
  return read_list_to_end<read>(name, 1);
}

template <class Entry>
void Reader::register_index(std::string_view stream, std::string_view key, Table<Entry> table,
                            bool is_from_file, const IntegerVector& keys,
                            const IntegerVector& offsets) {
  if (!catalog_) return;
  StreamCatalog::Index<Entry> index{is_from_file, {}};
  for (std::size_t i = 0; i < keys.size(); ++i)
    index.entries.emplace_back(find_table(table)->entries[keys[i]], i, offsets[i]);
  std::sort(index.entries.begin(), index.entries.end());
  catalog_->indexes[{stream, key, group_, ordinal_}] = std::move(index);
}

/// Appends `section` to `file`, with the properties of its directory entry.
template <class AnySection, class Kind>
void add_section(SectionedFile<AnySection>& file, Kind section, std::uint64_t flags,
                 std::uint64_t rank) {
  section.flags = flags;
  section.rank = static_cast<std::size_t>(rank);
  if constexpr (std::is_same_v<Kind, UnknownSection>) {
    section.index = file.sections.size() + file.unknown_sections.size();
    file.unknown_sections.push_back(std::move(section));
  } else {
    file.sections.emplace_back(std::move(section));
  }
}

/// Reads `data` as the first file kind whose magic and version match.
template <class AnyFile, class... Kinds>
AnyFile open_file(const std::vector<Switch>& options, std::string_view data,
                  const Settings& settings, StreamCatalog* catalog, Kinds (*... read)(Reader&)) {
  std::optional<AnyFile> file;
  Error mismatch(ErrorKind::bad_magic, "the magic bytes do not match the format", 0);
  const auto try_read = [&](auto* read_kind) {
    if (catalog) *catalog = {};
    try {
      file.emplace(Reader(data, settings, options, catalog).read_file(read_kind, settings.options));
    } catch (const Error& error) {
      const auto kind = error.kind();
      if (kind != ErrorKind::bad_magic && kind != ErrorKind::unsupported_version) throw;
      if (mismatch.kind() == ErrorKind::bad_magic) mismatch = error;
    }
    return file.has_value();
  };
  if (!(try_read(read) || ...)) throw mismatch;
  return std::move(*file);
}

}  // namespace specgen

#endif
