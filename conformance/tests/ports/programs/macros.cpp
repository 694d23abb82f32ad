// Compiles only if the generated headers tolerate macros that have the names of fields and types.

#include <netinet/in.h>
#include <signal.h>

#define library_macro 7
#define Peer 8

#include "macros_format.hpp"

static_assert(library_macro == 7 && Peer == 8, "the headers must restore the macros");

std::size_t sum_fields(std::string_view data) {
  const auto peer = macros_format::read_peer(data);
  return peer.s6_addr_.size() + peer.si_pid_ + peer.sa_handler_ + peer.defined;
}
