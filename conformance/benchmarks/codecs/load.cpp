// Decodes a raw-binary profile, `whole` or `streamed` one function at a time,
// and prints the sum of its line counts.

#include <filesystem>
#include <fstream>
#include <iostream>

#include "llvm_format.hpp"

static std::uint64_t sum_counts(const llvm_format::Function& function) {
  std::uint64_t total = 0;
  for (const auto& line : function.lines) total += line.count;
  for (const auto& inlinee : function.inlinees) total += sum_counts(inlinee);
  return total;
}

int main(int, char** argv) {
  const std::string_view mode = argv[1];
  std::string bytes(std::filesystem::file_size(argv[2]), '\0');
  std::ifstream(argv[2], std::ios::binary).read(bytes.data(), bytes.size());
  std::uint64_t total = 0;
  const auto add_function = [&](const llvm_format::Function& function) {
    total += sum_counts(function);
  };
  if (mode == "whole") {
    const auto profile = llvm_format::read_raw_binary(bytes);
    std::for_each(profile.functions.begin(), profile.functions.end(), add_function);
  } else {
    llvm_format::LazyFile(std::move(bytes)).each_function(add_function);
  }
  std::cout << total << '\n';
}
