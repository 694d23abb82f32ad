// Removes top-level functions from a profile and recomputes its summary.
//
//   specgen emit --lang cpp llvm -o include
//   c++ -std=c++17 -O2 -I include drop_functions.cpp -lz -o drop_functions
//   ./drop_functions INPUT OUTPUT [FUNCTION...]

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "llvm_format.hpp"

using namespace llvm_format;

namespace {

/// The attribute of an inlinee whose samples are also counted in its top-level function.
constexpr std::uint32_t duplicated = 4;

/// Maps each count to its frequency, in descending order of count.
using Counts = std::map<std::uint64_t, std::uint64_t, std::greater<>>;

const Function* find_metadata(const Function& inlinee, const Function* caller) {
  if (!caller) return nullptr;
  for (const auto& metadata : caller->inlinees)
    if (metadata.location == inlinee.location && metadata.name == inlinee.name) return &metadata;
  return nullptr;
}

/// Adds the counts of `function` and its inlinees to `counts`. `metadata` may be null.
void add_counts(const Function& function, const Function* metadata, Counts& counts) {
  for (const auto& line : function.lines) ++counts[line.count];
  for (const auto& inlinee : function.inlinees) {
    const auto* inlinee_metadata = find_metadata(inlinee, metadata);
    if (!inlinee_metadata || !(inlinee_metadata->attributes & duplicated))
      add_counts(inlinee, inlinee_metadata, counts);
  }
}

void update_summary(ExtBinary& profile) {
  std::map<Name, const Function*> metadata;
  for (const auto* section : profile.all<MetadataSection>())
    for (const auto& function : section->functions) metadata[function.name] = &function;

  Summary summary;
  Counts counts;
  for (const auto* section : profile.all<ProfilesSection>()) {
    for (const auto& function : section->functions) {
      add_counts(function, metadata[function.name], counts);
      summary.max_head = std::max(summary.max_head, function.head);
      ++summary.functions;
    }
  }
  for (const auto& [count, frequency] : counts) {
    summary.total += count * frequency;
    summary.max_count = std::max(summary.max_count, count);
    summary.counts += frequency;
  }

  constexpr std::uint64_t million = 1'000'000;
  auto next = counts.begin();
  std::uint64_t cumulative = 0, num_counts = 0, min_count = 0;
  for (const auto& cutoff : profile.summary().summary.cutoffs) {
    const auto threshold =
        summary.total / million * cutoff.share + summary.total % million * cutoff.share / million;
    for (; next != counts.end() && cumulative < threshold; ++next) {
      min_count = next->first;
      cumulative += min_count * next->second;
      num_counts += next->second;
    }
    summary.cutoffs.push_back({cutoff.share, min_count, num_counts});
  }
  profile.summary().summary = summary;
}

void drop_functions(std::vector<Function>& functions, const std::set<Name>& dropped_names) {
  const auto is_dropped = [&](const Function& function) {
    return dropped_names.count(function.name);
  };
  functions.erase(std::remove_if(functions.begin(), functions.end(), is_dropped), functions.end());
}

std::string load_file(const std::string& path) {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(path, std::ios::binary).rdbuf()))
    throw std::runtime_error("cannot read " + path);
  return bytes.str();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: drop_functions INPUT OUTPUT [FUNCTION...]");
  auto profile = read_ext_binary(load_file(argv[1]));
  if (profile.summary().context() || !profile.all<CompositeSection>().empty())
    throw std::runtime_error("context-sensitive and composite profiles are not supported");

  std::set<Name> dropped_names;
  for (int i = 3; i < argc; ++i) dropped_names.insert({argv[i], Name::hashed(md5(argv[i]))});
  for (auto* section : profile.all<ProfilesSection>())
    drop_functions(section->functions, dropped_names);
  for (auto* section : profile.all<MetadataSection>())
    drop_functions(section->functions, dropped_names);
  // The writer rebuilds the table from the names that are still referenced.
  if (!dropped_names.empty()) profile.names().names.clear();
  update_summary(profile);

  const auto bytes = write(profile);
  if (!(std::ofstream(argv[2], std::ios::binary) << bytes << std::flush))
    throw std::runtime_error(std::string("cannot write ") + argv[2]);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
