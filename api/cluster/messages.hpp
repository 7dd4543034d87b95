// All that travels between ranks: public keys, the numbers of parts, counts and messages. Each rank draws its
// own seeds, seals them and writes them itself. Only rank 0 has a maker's key, and it signs the others'
// vouchers.
#pragma once

#include "host/batch/request.hpp"

namespace hashgrove::api {

/// From rank 0 to all, once it has claimed the folder. They read the ids from there.
struct Setup {
  bool has_ended = false;  // before any work
  std::string folder;
  std::string probe;  // a file in it, which shows that a rank sees the same folder, and not a copy
  std::string batch;  // what its batch.json must say
  Keyring keyring;
  std::vector<unsigned> cache_levels;
  std::vector<std::uint64_t> keys;  // to make, for each set
  std::string check;                // the name of a level, or empty for the default
  std::string backend;
  unsigned threads = 0;
  bool wants_keys = false;  // in the reports
};

enum class RankState : std::uint8_t {
  working,
  wants_parts,
  idle,    // it was dealt no more, and has stored what it had
  failed,  // for good
};

/// From a rank to rank 0: what has happened since its last. It sends the next only when it has a Reply.
struct RankReport {
  RankState state = RankState::working;
  unsigned set_number = 0;  // of the parts that it wants
  std::uint64_t keys_wanted = 0;
  Note failure;  // the error, if it has failed
  bool signalled = false;
  std::map<unsigned, std::uint64_t> leaves;  // by set
  std::uint64_t made = 0;
  std::uint64_t earlier = 0;
  std::vector<KeyInfo> keys;
  std::vector<Note> notes;
  std::vector<std::string> to_sign;
};

/// One that is idle or has failed waits for its reply until all are.
struct Reply {
  std::vector<std::uint32_t> parts{};  // if it wanted any
  bool stop = false;
  bool has_ended = false;                // if not, an idle rank begins again
  std::vector<Bytes> signed_contents{};  // for each of `to_sign`; empty ones if the maker has failed
};

/// `Message` is one of those three.
template <class Message>
Bytes encode(const Message& message);
template <class Message>
Message decode(const Bytes& encoded);

}  // namespace hashgrove::api
