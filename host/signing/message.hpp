// What gets signed or verified: bytes in memory, or a file of any size.
#pragma once

#include <memory>
#include "host/base/files.hpp"

namespace hashgrove {

class Message {
 public:
  using Sink = std::function<void(ByteView part)>;

  /// The bytes must outlive it.
  explicit Message(ByteView bytes) : reader_([bytes](const Sink& sink) { sink(bytes); }) {}

  static Message holding(Bytes bytes) {
    return Message([held = std::move(bytes)](const Sink& sink) { sink(held); });
  }

  /// For signing, which reads a message several times. A pipe is first copied to a nameless file under
  /// TMPDIR. Reading any other file throws an InputError if it has changed since this call.
  static Message file(const Path& path);

  /// For verifying, which reads it once.
  static Message stream(const Path& path);

  /// The same, but reading it ends with the code `stopped` once `should_stop` holds.
  [[nodiscard]] Message until(std::function<bool()> should_stop) &&;

  /// The same bytes, which have been derived from `file` so that their signature covers it.
  [[nodiscard]] Message standing_for(Message file) && {
    subject_ = std::make_shared<const Message>(std::move(file));
    return std::move(*this);
  }
  /// That file, or else itself.
  [[nodiscard]] const Message& subject() const { return subject_ ? *subject_ : *this; }

  /// Hands all of it to `sink`, in order.
  void read(const Sink& sink) const { reader_(sink); }

 private:
  explicit Message(std::function<void(const Sink&)> reader) : reader_(std::move(reader)) {}

  std::function<void(const Sink&)> reader_;
  std::shared_ptr<const Message> subject_;
};

}  // namespace hashgrove
