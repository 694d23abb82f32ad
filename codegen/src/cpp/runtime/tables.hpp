// Table construction for the writer.
//
// A write pass uses each table as given, and collects the referenced entries that it lacks. If
// there are any, they are added and the file is written again.

#ifndef SPECGEN_TABLES_HPP
#define SPECGEN_TABLES_HPP

#include <unordered_map>

#include "model.hpp"

namespace specgen {

/// Returns an address that all copies of an entry share.
inline const void* get_shared_address(const Name& name) { return &name.text(); }
template <class T>
const void* get_shared_address(const Ref<T>& entry) {
  return &*entry;
}

/// The part of a `TableBuilder` that does not depend on the entry type.
class AnyTableBuilder {
 public:
  virtual ~AnyTableBuilder() = default;
  /// Appends the missing entries that the last write pass referenced, then reorders the table and
  /// recomputes its spans. Returns whether the table changed.
  virtual bool add_missing_entries() = 0;

  /// Whether an entry is known only by its hash, or references a table that has hashes.
  bool has_hashes = false;
  Spans spans;
};

/// A table being written.
template <class Entry>
class TableBuilder : public AnyTableBuilder {
 public:
  /// The table has one span for each of `groups`, followed by the remaining entries.
  TableBuilder(std::vector<Entry> entries, Digest digest, Order order, bool is_sorted,
               bool refers_to_hashes, IntegerList groups)
      : entries_(std::move(entries)),
        digest_(std::move(digest)),
        order_(std::move(order)),
        is_sorted_(is_sorted) {
    for (const auto group : groups) span_keys_.emplace_back(group, std::set<Entry>());
    has_hashes = refers_to_hashes;
    if constexpr (std::is_same_v<Entry, Name>)
      for (const Name& name : entries_) has_hashes = has_hashes || name.hash();
    // Hashes may already be sorted by their original strings. Sorting by hash would lose that order.
    arrange_entries(is_sorted && !has_hashes);
  }

  const std::vector<Entry>& entries() const { return entries_; }

  /// Returns the index of the first entry equal to `entry`. If there is none, queues `entry` for
  /// `add_missing_entries` and returns 0 as a placeholder.
  std::size_t get_index(const Entry& entry) {
    // The maps are built on first use, because a table may have no references.
    if (index_by_key_.empty()) {
      for (std::size_t i = 0; i < entries_.size(); ++i) {
        const auto key = make_key(entries_[i], digest_);
        const auto first = index_by_key_.try_emplace(index_by_key_.end(), key, i);
        index_by_address_.try_emplace(get_shared_address(entries_[i]), first->second);
      }
    }
    // The index is cached by address: the file keeps every entry alive, and most references point
    // to the same object as the table entry.
    const auto [cached, is_new] = index_by_address_.try_emplace(get_shared_address(entry));
    if (is_new) {
      const auto [found, is_missing] = index_by_key_.try_emplace(make_key(entry, digest_));
      if (is_missing) missing_.push_back(entry);
      cached->second = found->second;
    }
    return cached->second;
  }

  /// Assigns `key` to the span of `group`, if that group has a span.
  void add_span_key(std::uint64_t group, const Entry& key) {
    for (auto& [span_group, keys] : span_keys_)
      if (span_group == group) keys_changed_ |= keys.insert(make_key(key, digest_)).second;
  }

  bool add_missing_entries() override {
    if (missing_.empty() && !keys_changed_) return false;
    entries_.insert(entries_.end(), missing_.begin(), missing_.end());
    missing_.clear();
    keys_changed_ = false;
    arrange_entries(is_sorted_);
    return true;
  }

 private:
  void arrange_entries(bool should_sort) {
    if constexpr (std::is_same_v<Entry, Name>)
      if (order_) arrange_hashes();
    if (should_sort && !order_) std::sort(entries_.begin(), entries_.end());
    index_by_address_.clear();
    index_by_key_.clear();
  }

  void arrange_hashes() {
    std::set<Entry> rest;
    for (const auto& entry : entries_) rest.insert(make_key(entry, digest_));
    entries_.clear();
    const auto append_span = [&](const std::set<Entry>& keys) {
      const auto start = entries_.size();
      std::vector<std::uint64_t> hashes;
      for (const auto& key : keys)
        if (rest.erase(key)) hashes.push_back(*key.hash());
      for (const auto hash : order_(hashes)) entries_.push_back(Name::hashed(hash));
      return Span{start, hashes.size()};
    };
    for (const auto& [group, keys] : span_keys_) spans[group] = append_span(keys);
    append_span(std::set<Entry>(rest));
  }

  std::vector<Entry> entries_, missing_;
  Digest digest_;
  Order order_;
  bool is_sorted_, keys_changed_ = false;
  /// The group and the keys of each span, in table order.
  std::vector<std::pair<std::uint64_t, std::set<Entry>>> span_keys_;
  std::map<Entry, std::size_t> index_by_key_;
  std::unordered_map<const void*, std::size_t> index_by_address_;
};

}  // namespace specgen

#endif
