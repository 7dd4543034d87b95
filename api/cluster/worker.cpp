#include "api/cluster/worker.hpp"

#include "api/batch_report.hpp"
#include "api/guard.hpp"
#include "api/wanted_keys.hpp"
#include "host/base/json_message.hpp"
#include "host/base/machine.hpp"

namespace hashgrove::api {
namespace {

Folder open_shared_folder(const Setup& setup) {
  std::error_code unknown;
  if (exists(Path(setup.folder) / setup.probe, unknown)) return Folder::open(setup.folder);
  throw InputError(shown(setup.folder) + " on " + in_quotes(host_name()) +
                   " is not the folder that rank 0 sees; it must be on a file system that all nodes share");
}

}  // namespace

Worker::Worker(Setup setup, BackendOptions backend, unsigned ranks, std::function<bool()> signalled)
    : ranks_(ranks),
      signalled_(std::move(signalled)),
      thread_(&Worker::work, this, std::move(setup), std::move(backend)) {}

Worker::~Worker() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

RankReport Worker::next_report(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience,
                    [&] { return report_.state != RankState::working || !report_.to_sign.empty(); });
  question_sent_ = report_.state != RankState::working;
  report_.signalled = signalled_();
  return std::exchange(report_, {});
}

void Worker::accept(const Reply& reply) {
  const std::scoped_lock lock(mutex_);
  told_to_stop_ = told_to_stop_ || reply.stop;
  for (const Bytes& der : reply.signed_contents) signed_[answered_++] = der;
  if (std::exchange(question_sent_, false)) answer_ = reply;
  changed_.notify_all();
}

Reply Worker::ask(RankState state, unsigned set_number, std::uint64_t keys) {
  std::unique_lock lock(mutex_);
  report_.state = state;
  report_.set_number = set_number;
  report_.keys_wanted = keys;
  changed_.notify_all();
  changed_.wait(lock, [&] { return answer_ || ended_; });
  return std::exchange(answer_, std::nullopt).value_or(Reply{.has_ended = true});
}

Bytes Worker::have_signed(const std::string& content) {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = sent_to_sign_++;
  report_.to_sign.push_back(content);
  changed_.notify_all();
  changed_.wait(lock, [&] { return signed_.contains(number) || ended_; });
  auto answer = signed_.extract(number);
  if (!answer || answer.mapped().empty())
    throw MachineError("rank 0 did not sign for its keys, so they were dropped");
  return std::move(answer.mapped());
}

bool Worker::should_stop() {
  const std::scoped_lock lock(mutex_);
  return told_to_stop_ || ended_ || signalled_();
}

void Worker::work(Setup setup, BackendOptions backend) {
  try {
    make_dealt_parts(std::move(setup), std::move(backend));
  } catch (...) {
    const Error error = current_error();
    // In one step, so that no report has only a part of it.
    const std::scoped_lock lock(mutex_);
    report_.state = RankState::failed;
    report_.failure = {error.what(), error.code, error.fields};
    changed_.notify_all();
  }
}

void Worker::make_dealt_parts(Setup setup, BackendOptions backend) {
  const Folder folder = open_shared_folder(setup);
  BatchRequest request{read_description(folder), std::move(setup.keyring), setup.cache_levels};
  // Whoever could change the file could otherwise have rank 0 sign for keys that it never asked for.
  if (to_json_line(request.description.batch) != setup.batch)
    throw InputError("the batch.json that it sees is not the one that rank 0 claimed the folder with");
  if (!request.description.batch.maker().empty()) request.sign = std::bind_front(&Worker::have_signed, this);
  const auto collect = [this](auto& list) {
    return [this, &list](const auto& item) {
      const std::scoped_lock lock(mutex_);
      list.push_back(item);
    };
  };
  Events events{.on_note = collect(report_.notes)};
  if (setup.wants_keys) events.on_key = collect(report_.keys);
  backend.work = request.description.work();
  Engines engines(setup.backend, std::move(backend), level_named(setup.check), events);
  const MakingObserver observer{.progress =
                                    [&](unsigned set_number, std::uint64_t more_leaves) {
                                      const std::scoped_lock lock(mutex_);
                                      report_.leaves[set_number] += more_leaves;
                                    },
                                .should_stop = std::bind_front(&Worker::should_stop, this),
                                .published = key_listener(events),
                                .stored =
                                    [&](const Stored& stored) {
                                      const std::scoped_lock lock(mutex_);
                                      report_.made += stored.made;
                                      report_.earlier += stored.earlier;
                                    }};
  const Dealer deal = [&](unsigned set_number, std::uint64_t keys) {
    return ask(RankState::wants_parts, set_number, keys).parts;
  };
  do {
    for (unsigned set = 0; set < setup.keys.size(); ++set) {
      if (setup.keys[set] == 0 || should_stop()) continue;
      make_parts(folder, request, set, engines.for_kind(request.description.sets.at(set).kind), deal,
                 setup.keys[set], observer, ranks_);
    }
  } while (!ask(RankState::idle).has_ended);
}

}  // namespace hashgrove::api
