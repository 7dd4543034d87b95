#include "python/native/operations.hpp"

namespace hashgrove::python {
namespace {

using Texts = std::vector<std::string>;
using Operation = Work (*)(Arguments&);

template <class Call>
Deferred result_of(const Call& call) {
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    return deferred(std::optional<bool>());
  } else {
    return deferred(call());
  }
}

/// It calls function(values...), and after them gives the events or the channel to a function that takes one.
template <class Function, class... Values>
Work calling(Function function, Values... values) {
  return [function, ... held = std::move(values)](Channel& channel) {
    return result_of([&] {
      if constexpr (std::invocable<Function, const Values&..., Channel&>) {
        return function(held..., channel);
      } else if constexpr (std::invocable<Function, const Values&..., Events>) {
        return function(held..., channel.events());
      } else {
        return function(held...);
      }
    });
  };
}

/// For a function that hears of each thing in turn.
template <class Value>
std::function<void(const Value&)> telling(Channel& channel, const char* kind) {
  return [&channel, kind](const Value& value) {
    channel.end_if_abandoned();
    channel.tell(kind, deferred(value));
  };
}

/// Python's object sends the messages, on the thread that called, as MPI wants it.
class PythonCluster final : public Cluster {
 public:
  PythonCluster(const std::vector<unsigned>& numbers, Channel& channel) : channel_(channel) {
    size = numbers.at(0);
    rank_on_node = numbers.at(1);
    ranks_on_node = numbers.at(2);
    own_cpus = numbers.at(3);
  }

  Bytes broadcast(Bytes message) override {
    return channel_.ask<Bytes>("broadcast", deferred(std::move(message)));
  }
  void send(unsigned to, const Bytes& message) override {
    channel_.ask<Nothing>("send", deferred(std::pair(to, message)));
  }
  std::optional<std::pair<unsigned, Bytes>> try_to_receive() override {
    return channel_.ask<std::optional<std::pair<unsigned, Bytes>>>("try_to_receive", deferred(Nothing()));
  }
  Bytes receive() override { return channel_.ask<Bytes>("receive", deferred(Nothing())); }
  void abort(const Error& error) override {
    channel_.ask<Nothing>("abort", [error] { return exception_for(error); });
  }

 private:
  using Nothing = std::optional<bool>;

  Channel& channel_;
};

/// A report that is refused is refused before the work.
struct ReportOrder {
  explicit ReportOrder(Arguments& arguments)
      : file(arguments.take<std::optional<Path>>("report")),
        signer(arguments.take<std::optional<MakerKey>>("report_signer")),
        command(arguments.take<std::optional<std::string>>("report_command").value_or("")) {
    if (signer && !file) throw InputError("there is a report_signer, but no report", Code::bad_usage);
  }

  template <class Check>
  [[nodiscard]] auto around(const Check& check, const Events& events) const {
    std::optional<Report> report;
    if (file) report.emplace(ReportOptions{*file, signer}, events);
    auto result = check();
    if (report) report->write(result, command);
    return result;
  }

  std::optional<Path> file;
  std::optional<MakerKey> signer;
  std::string command;
};

class SignersTurn {
 public:
  SignersTurn(SignerState& state, Channel& channel) : state_(state), lock_(state.turn) {
    state.events = channel.events();
  }
  SignersTurn(const SignersTurn&) = delete;
  SignersTurn& operator=(const SignersTurn&) = delete;
  ~SignersTurn() { state_.events = {}; }

 private:
  SignerState& state_;
  std::scoped_lock<std::mutex> lock_;
};

/// It calls use(state) when no other thread uses the signer.
template <class Use>
Work in_turn(Arguments& arguments, Use use) {
  const auto call = [use](const std::shared_ptr<SignerState>& state, Channel& channel) {
    const SignersTurn turn(*state, channel);
    channel.end_if_abandoned();
    return use(*state);
  };
  return calling(call, nb::cast<SignerHandle&>(arguments.take_object("signer")).state());
}

Signer& open_signer(SignerState& state) {
  if (!state.signer) throw InputError("the Signer is closed", Code::bad_usage);
  return *state.signer;
}

/// A Signer keeps its events for life, and each call of it has a channel of its own.
Events events_of_each_turn(const SignerState& state) {
  return {.on_note =
              [&state](const Note& note) {
                if (state.events.on_note) state.events.on_note(note);
              },
          .on_progress =
              [&state](const Progress& step) { state.events.progress(step.stage, step.done, step.total); },
          .should_stop = [&state] { return state.events.should_stop && state.events.should_stop(); },
          .ask_passphrase = state.events.ask_passphrase};  // only while it is being opened
}

using Operations = std::map<std::string, Operation>;

// `a` is the call's arguments.
Operations batch_operations() {
  using Secret = std::optional<Passphrase>;
  return {
      {"make_identity",
       [](Arguments& a) {
         return calling(make_identity, a.take<Path>("file"), a.take<Secret>("passphrase"));
       }},
      {"make_maker",
       [](Arguments& a) {
         return calling(make_maker, a.take<Path>("file"), a.take<std::string>("name"),
                        a.take<Secret>("passphrase"));
       }},
      {"make_batch",
       [](Arguments& a) { return calling(make_batch, a.take<Path>("folder"), a.take<BatchOptions>()); }},
      {"plan_batch",
       [](Arguments& a) {
         const auto plan = [](const Path& folder, const BatchOptions& options, const Events& events) {
           return plan_batch(folder, options, events);
         };
         return calling(plan, a.take<Path>("folder"), a.take<BatchOptions>());
       }},
      {"lead_batch",
       [](Arguments& a) {
         const auto lead = [](const std::vector<unsigned>& numbers, const Path& folder,
                              const BatchOptions& options, Channel& channel) {
           PythonCluster cluster(numbers, channel);
           return lead_batch(cluster, folder, options, channel.events());
         };
         return calling(lead, a.take<std::vector<unsigned>>("cluster"), a.take<Path>("folder"),
                        a.take<BatchOptions>());
       }},
      {"follow_batch",
       [](Arguments& a) {
         const auto follow = [](const std::vector<unsigned>& numbers, Channel& channel) {
           PythonCluster cluster(numbers, channel);
           follow_batch(cluster, channel.events());
         };
         return calling(follow, a.take<std::vector<unsigned>>("cluster"));
       }},
      {"cpu_quota", [](Arguments& /*a*/) { return calling(cpu_quota); }},
      {"list_keys", [](Arguments& a) { return calling(list_keys, a.take<Path>("folder")); }},
      {"list_missing", [](Arguments& a) { return calling(list_missing, a.take<Path>("folder")); }},
      {"check",
       [](Arguments& a) {
         const auto reported = [](const ReportOrder& report, const KeyAccess& keys,
                                  const CheckOptions& options, const Events& events) {
           return report.around([&] { return check(keys, options, events); }, events);
         };
         return calling(reported, ReportOrder(a), a.take<KeyAccess>(), a.take<CheckOptions>());
       }},
      {"unpack",
       [](Arguments& a) {
         return calling(unpack, a.take<Path>("batch"), a.take<Texts>("ids"), a.take<Path>("out"));
       }},
      {"unpack_all",
       [](Arguments& a) { return calling(unpack_all, a.take<Path>("batch"), a.take<Path>("out")); }},
      {"prove",
       [](Arguments& a) {
         return calling(prove, a.take<Path>("batch"), a.take<std::optional<Texts>>("ids").value_or(Texts()),
                        a.take<Path>("out"));
       }},
      {"hand_over",
       [](Arguments& a) { return calling(hand_over, a.take<KeyAccess>(), a.take<Path>("out")); }},
      {"reseal",
       [](Arguments& a) {
         const auto keys = a.take<KeyAccess>();  // first, since both have a passphrase
         auto options = a.take<ResealOptions>();
         options.passphrase = a.take<Secret>("new_passphrase");
         return calling(reseal, keys, a.take<Path>("out"), options);
       }},
      {"pass_fragments",
       [](Arguments& a) {
         return calling(pass_fragments, a.take<KeyAccess>(), a.take<Path>("to"), a.take<Path>("out"));
       }},
  };
}

Operations key_state_operations() {
  using Ledger = std::optional<Path>;
  return {
      {"status", [](Arguments& a) { return calling(status, a.take<KeyAccess>()); }},
      {"activate_unused", [](Arguments& a) { return calling(activate_unused, a.take<KeyAccess>()); }},
      {"activate_from",
       [](Arguments& a) {
         return calling(activate_from, a.take<KeyAccess>(), a.take<std::uint64_t>("index"));
       }},
      {"retire", [](Arguments& a) { return calling(retire, a.take<KeyAccess>()); }},
      {"release_ledger", [](Arguments& a) { return calling(release_ledger, a.take<Ledger>("ledger")); }},
      {"adopt_ledger", [](Arguments& a) { return calling(adopt_ledger, a.take<Ledger>("ledger")); }},
      {"ledger_history",
       [](Arguments& a) {
         const auto history = [](const Ledger& ledger, const std::optional<std::string>& known_head,
                                 Channel& channel) {
           return ledger_history(ledger, telling<HistoryEntry>(channel, "visit"), known_head);
         };
         return calling(history, a.take<Ledger>("ledger"), a.take<std::optional<std::string>>("known_head"));
       }},
  };
}

Operations signing_operations() {
  return {
      {"Signer",
       [](Arguments& a) {
         return in_turn(a, [access = a.take<KeyAccess>(), hardware = a.take<Hardware>()](SignerState& state) {
           state.signer.emplace(access, hardware, events_of_each_turn(state));
           state.no_dumps.emplace();
         });
       }},
      {"close",
       [](Arguments& a) {
         return in_turn(a, [](SignerState& state) {
           state.signer.reset();
           state.no_dumps.reset();
         });
       }},
      {"reserve",
       [](Arguments& a) {
         return in_turn(a, [count = a.take<std::uint64_t>("count")](SignerState& state) {
           open_signer(state).reserve(count);
         });
       }},
      {"sign",
       [](Arguments& a) {
         return in_turn(a, [message = std::make_shared<Bytes>(a.take<Bytes>("message")),
                            form = a.take<SignatureForm>(), how = a.take<SigningOptions>()](
                               SignerState& state) { return open_signer(state).sign(*message, form, how); });
       }},
      {"sign_file",
       [](Arguments& a) {
         return in_turn(
             a, [file = a.take<Path>("file"), form = a.take<SignatureForm>(), how = a.take<SigningOptions>()](
                    SignerState& state) { return open_signer(state).sign_file(file, form, how); });
       }},
      {"sign_files",
       [](Arguments& a) { return calling(sign_files, a.take<KeyAccess>(), a.take<SignFilesOptions>()); }},
      {"verify",
       [](Arguments& a) {
         const nb::object key = a.take_object("public_key");
         const auto with = [&]<class Key>(const Key& own) {
           const auto call = [](const Key& held, const Bytes& message, const Bytes& signature,
                                const SignatureForm& form) { return verify(held, message, signature, form); };
           return calling(call, own, a.take<Bytes>("message"), a.take<Bytes>("signature"),
                          a.take<SignatureForm>());
         };
         return nb::hasattr(key, "public_key") ? with(from_python<KeyInfo>(key, "public_key"))
                                               : with(from_python<Path>(key, "public_key"));
       }},
      {"verify_file",
       [](Arguments& a) {
         return calling(verify_file, a.take<Path>("public_key"), a.take<Path>("file"),
                        a.take<Bytes>("signature"), a.take<SignatureForm>());
       }},
      {"verify_signature_file",
       [](Arguments& a) {
         return calling(verify_signature_file, a.take<Path>("file"), a.take<Path>("signature"),
                        a.take<VerifyOptions>());
       }},
  };
}

Operations interchange_operations() {
  return {
      {"inspect", [](Arguments& a) { return calling(inspect, a.take<KeyAccess>(), a.take<RawKey>()); }},
      {"export_formats", [](Arguments& /*a*/) { return calling(export_formats); }},
      {"export_key",
       [](Arguments& a) { return calling(export_key, a.take<KeyAccess>(), a.take<ExportOptions>()); }},
      {"import_key",
       [](Arguments& a) {
         return calling(import_key, a.take<Path>("file"), a.take<Path>("out"), a.take<ImportOptions>());
       }},
      {"make_requests",
       [](Arguments& a) { return calling(make_requests, a.take<KeyAccess>(), a.take<RequestOptions>()); }},
      {"issue_certificates",
       [](Arguments& a) {
         const auto issue = [](const KeyAccess& key, const CertificateOptions& options, Channel& channel) {
           issue_certificates(key, options, telling<IssuedCertificate>(channel, "issued"), channel.events());
         };
         return calling(issue, a.take<KeyAccess>(), a.take<CertificateOptions>());
       }},
      {"issue_crl",
       [](Arguments& a) { return calling(issue_crl, a.take<KeyAccess>(), a.take<CrlOptions>()); }},
      {"verify_issued",
       [](Arguments& a) { return calling(verify_issued, a.take<Path>("file"), a.take<VerifyOptions>()); }},
  };
}

Operations audit_operations() {
  return {
      {"describe_sets",
       [](Arguments& a) {
         return calling(describe_sets, a.take<std::string>("filter"), a.take<Hardware>());
       }},
      {"set_names", [](Arguments& /*a*/) { return calling(set_names); }},
      {"describe_backends", [](Arguments& /*a*/) { return calling(describe_backends); }},
      {"backend_names", [](Arguments& /*a*/) { return calling(backend_names); }},
      {"crosscheck",
       [](Arguments& a) {
         const auto reported = [](const ReportOrder& report, const CrosscheckOptions& options,
                                  const Events& events) {
           return report.around([&] { return crosscheck(options, events); }, events);
         };
         return calling(reported, ReportOrder(a), a.take<CrosscheckOptions>());
       }},
      {"run_known_answers",
       [](Arguments& a) { return calling(run_known_answers, a.take<KnownAnswerOptions>()); }},
  };
}

Operations service_operations() {
  return {
      {"submit",
       [](Arguments& a) {
         return calling(submit, a.take<Path>("folder"), a.take<BatchOptions>(), a.take<SubmitOptions>());
       }},
      {"plan_submission",
       [](Arguments& a) {
         return calling(plan_submission, a.take<Path>("folder"), a.take<BatchOptions>(),
                        a.take<SubmitOptions>());
       }},
      {"fetch_job",
       [](Arguments& a) {
         return calling(fetch_job, a.take<Path>("folder"), a.take<std::string>("job_id"),
                        a.take<FetchOptions>());
       }},
      {"list_jobs", [](Arguments& a) { return calling(list_jobs, a.take<ServerAccess>()); }},
      {"get_job",
       [](Arguments& a) { return calling(get_job, a.take<ServerAccess>(), a.take<std::string>("job_id")); }},
      {"cancel_job",
       [](Arguments& a) {
         return calling(cancel_job, a.take<ServerAccess>(), a.take<std::string>("job_id"));
       }},
      {"delete_job",
       [](Arguments& a) {
         return calling(delete_job, a.take<ServerAccess>(), a.take<std::string>("job_id"));
       }},
      {"is_serving",
       [](Arguments& a) { return calling(is_serving, a.take<ServerAccess>(), a.take<bool>("liveness")); }},
  };
}

}  // namespace

Work work_for(const std::string& operation, Arguments& arguments) {
  static const Operations operations = [] {
    Operations all;
    for (const auto group : {batch_operations, key_state_operations, signing_operations,
                             interchange_operations, audit_operations, service_operations})
      all.merge(group());
    return all;
  }();
  Work work = operations.at(operation)(arguments);
  arguments.require_all_taken();
  return work;
}

}  // namespace hashgrove::python
