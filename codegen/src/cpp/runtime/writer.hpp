// The writer's primitives for records, lists, sections, tables and indexes.
//
// `sampleprof_spec::program::Primitive` specifies each primitive.

#ifndef SPECGEN_WRITER_HPP
#define SPECGEN_WRITER_HPP

#include <numeric>

#include "sink.hpp"
#include "tables.hpp"

namespace specgen {

/// One pass over a file. Every method throws `Error` if the format cannot represent its value.
class Writer : public Sink {
 public:
  /// Encodes `file`, repeating the pass until the tables and the predicted offsets are final.
  template <class Kind>
  static WriteResult write_file(void (*write)(Writer&, const Kind&),
                                const std::vector<Switch>& options, const Kind& file,
                                const Settings& settings, bool allow_loss) {
    return run_passes(Writer(file, settings, options, allow_loss),
                      [&](Writer& writer) { write(writer, file); });
  }

  template <class Entry>
  void write_ref(const char* name, Table<Entry> table, Int encoding, const Entry& entry) {
    write_uint(name, encoding, resolve_entry(name, table, entry));
  }

  template <auto write, class Record>
  void write_record(const char* name, const Record& record) {
    path_.emplace_back(name, std::nullopt);
    write(*this, record);
    path_.pop_back();
  }

  template <auto write, class Item>
  void write_list(const char* name, const std::vector<Item>& items) {
    check_count(name, items.size());
    for (std::size_t index = 0; index < items.size(); ++index) {
      enter_element(name, index);
      // The function of a table's record takes the record, not its `Ref`.
      if constexpr (std::is_invocable_v<decltype(write), Writer&, const Item&>)
        write(*this, items[index]);
      else
        write(*this, *items[index]);
      leave_element();
    }
  }

  void enter_section(std::string_view name, std::uint64_t index, std::uint64_t group,
                     std::uint64_t ordinal) {
    set_section(name, group, ordinal);
    is_in_section_ = true;
    container_ = index + 1;
    file_buffer_ = std::exchange(out_, {});
    active_tables_.clear();
    for (const auto& key : activated_tables_)
      if (key.first < container_) set_active_table(key);
  }

  void leave_section() {
    reset_section();
    is_in_section_ = false;
    section_buffers_[container_ - 1] = std::exchange(out_, std::move(file_buffer_));
  }

  std::uint64_t pack_section(const char* hook) {
    out_ = get_hook(hooks_->packings, hook).pack(out_);
    return out_.size();
  }

  void append_section(std::uint64_t index) { out_ += std::exchange(section_buffers_[index], {}); }

  template <class Entry>
  std::uint64_t prepare_table(Table<Entry> table, const char* digest, const char* order,
                              bool is_sorted, bool refers_to_hashes, IntegerList groups,
                              const std::vector<Entry>& entries) {
    if (auto& builder = builders_[{container_, table.number}]; !builder)
      builder = std::make_shared<TableBuilder<Entry>>(entries, get_hook(hooks_->digests, digest),
                                                      get_hook(hooks_->orders, order), is_sorted,
                                                      refers_to_hashes, groups);
    return get_prepared_entries(table).size();
  }

  template <auto write, class Entry>
  void write_entries(const char* name, Table<Entry> table) {
    write_list<write>(name, get_prepared_entries(table));
  }

  template <class Entry>
  void activate_table(Table<Entry> table) {
    set_active_table(*activated_tables_.emplace(container_, table.number).first);
  }

  template <class Entry>
  bool has_hashes(Table<Entry> table) const {
    return find_table(table) && find_table(table)->has_hashes;
  }

  std::uint64_t get_span_start(Table<Name> table, std::uint64_t group) const {
    return find_span(find_table(table), group).start;
  }

  std::uint64_t get_span_length(Table<Name> table, std::uint64_t group) const {
    return find_span(find_table(table), group).length;
  }

  /// Saves the address of `entry`, which must be part of the file.
  template <class Entry>
  std::uint64_t save_key(Table<Entry>, const Entry& entry) {
    saved_keys_.push_back(&entry);
    return saved_keys_.size() - 1;
  }

  template <class Entry>
  std::uint64_t resolve_key(const char* name, Table<Entry> table, std::uint64_t handle) {
    const auto& entry = *static_cast<const Entry*>(saved_keys_[handle]);
    const auto index = resolve_entry(name, table, entry);
    find_table(table)->add_span_key(group_, entry);
    return index;
  }

  void save_vector(std::uint64_t id, const IntegerVector& values) {
    saved_vectors_[{id, group_, ordinal_}] = values;
  }

  IntegerVector load_vector(std::uint64_t id) { return saved_vectors_[{id, group_, ordinal_}]; }

  IntegerVector sort_indexes(const IntegerVector& values) const {
    IntegerVector indexes(values.size());
    std::iota(indexes.begin(), indexes.end(), std::uint64_t{0});
    std::sort(indexes.begin(), indexes.end(),
              [&](auto a, auto b) { return std::tie(values[a], a) < std::tie(values[b], b); });
    return indexes;
  }

 private:
  /// Identifies a stored table by its `container_` and its table number.
  using TableKey = std::pair<std::uint64_t, std::size_t>;

  using Sink::Sink;

  static WriteResult run_passes(Writer initial, const std::function<void(Writer&)>& write) {
    while (true) {
      Writer writer = initial;
      write(writer);
      bool has_changed = false;
      for (auto& [key, builder] : writer.builders_) has_changed |= builder->add_missing_entries();
      if (!has_changed && writer.predicted_offsets_ == writer.actual_offsets_) {
        if (writer.deferred_error_) throw *writer.deferred_error_;
        return {std::move(writer.out_), std::move(writer.losses_)};
      }
      if (has_changed) writer.actual_offsets_.clear();
      initial.builders_ = writer.builders_;
      initial.predicted_offsets_ = writer.actual_offsets_;
    }
  }

  template <class Entry>
  const std::vector<Entry>& get_prepared_entries(Table<Entry> table) const {
    return static_cast<TableBuilder<Entry>&>(*builders_.at({container_, table.number})).entries();
  }

  void set_active_table(TableKey key) {
    active_tables_.resize(std::max(active_tables_.size(), key.second + 1));
    active_tables_[key.second] = builders_.at(key).get();
  }

  /// Returns the active table, or null.
  template <class Entry>
  TableBuilder<Entry>* find_table(Table<Entry> table) const {
    if (table.number >= active_tables_.size()) return nullptr;
    return static_cast<TableBuilder<Entry>*>(active_tables_[table.number]);
  }

  /// Returns the index of `entry` in the active table.
  template <class Entry>
  std::uint64_t resolve_entry(const char* name, Table<Entry> table, const Entry& entry) {
    if constexpr (!std::is_same_v<Entry, Name>)
      if (!entry) fail(name, ErrorKind::bad_reference, "the reference is not set");
    if (auto* builder = find_table(table)) return builder->get_index(entry);
    fail(name, ErrorKind::bad_reference,
         std::string("table ") + table.name + " is not stored before this reference");
  }

  /// 0 for the part of the file that precedes the sections, otherwise the section index plus 1.
  std::uint64_t container_ = 0;
  std::string file_buffer_;
  std::map<std::uint64_t, std::string> section_buffers_;
  std::map<TableKey, std::shared_ptr<AnyTableBuilder>> builders_;
  std::set<TableKey> activated_tables_;
  std::vector<AnyTableBuilder*> active_tables_;
  std::vector<const void*> saved_keys_;
  /// Keyed by id, group and ordinal.
  std::map<std::array<std::uint64_t, 3>, IntegerVector> saved_vectors_;
};

/// The sections of a file in directory order. In each pair, exactly one pointer is not null.
template <class AnySection>
auto list_sections(const SectionedFile<AnySection>& file) {
  std::multimap<std::size_t, const UnknownSection*> unknown_by_index;
  for (const auto& section : file.unknown_sections)
    unknown_by_index.emplace(section.index, &section);
  std::vector<std::pair<const AnySection*, const UnknownSection*>> list;
  for (const auto& section : file.sections) list.emplace_back(&section, nullptr);
  for (const auto& [index, section] : unknown_by_index)
    list.emplace(index < list.size() ? list.begin() + index : list.end(), nullptr, section);
  return list;
}

}  // namespace specgen

#endif
