#include "api/guard.hpp"

#include <new>

namespace hashgrove::api {

Error current_error() {
  try {
    rethrow_as_public();
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of memory", Code::out_of_memory);
  } catch (const std::exception& error) {
    return Error(error.what());
  }
}

void throw_error(const Error& error) {
  const int status = row_of(error.code).exit_status;
  if (status == row_of(Code::mismatch).exit_status && error.code != Code::stopped)
    throw MismatchError(error.what(), error.code, error.fields);
  if (status == row_of(Code::invalid_input).exit_status) throw InputError(error.what(), error);
  throw MachineError(error.what(), error.code, error.fields);
}

void rethrow_as_public() {
  try {
    throw;
  } catch (const FromCaller& passed) {
    std::rethrow_exception(passed.error);
  } catch (const WrongPassphrase&) {
    throw;
  } catch (const Error& error) {
    throw_error(error);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw MachineError(error.what());
  }
}

Events shielded(Events events, const Warn& warn) {
  if (warn) {
    events.on_note = [warn, next = events.on_note](const Note& note) {
      if (note.is_warning) warn(note.text);
      if (next) next(note);
    };
  }
  std::apply([](auto&... each) { ((each = shielded(std::move(each))), ...); },
             std::tie(events.on_note, events.on_progress, events.on_key, events.on_finding,
                      events.on_signature, events.on_comparison, events.should_stop, events.ask_passphrase));
  return events;
}

Events stoppable(Events events) {
  if (!events.should_stop) return events;
  events.on_progress = [inner = events](const Progress& progress) {
    if (inner.on_progress) inner.on_progress(progress);
    if (progress.done < static_cast<double>(progress.total)) end_if_stopped(inner.should_stop);
  };
  return events;
}

Path nonempty(const Path& path, const char* what) {
  if (path.empty()) throw InputError(std::string("the path of ") + what + " is empty");
  return path;
}

}  // namespace hashgrove::api
