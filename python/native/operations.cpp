#include "python/native/operations.hpp"

#include "python/native/cluster.hpp"
#include "python/native/signer.hpp"

namespace hashgrove::python {
namespace {

using Texts = std::vector<std::string>;

/// For a function that hears of each thing in turn.
template <class Value>
std::function<void(const Value&)> telling(Channel& channel, const char* kind) {
  return [&channel, kind](const Value& value) {
    channel.end_if_abandoned();
    channel.tell(kind, deferred(value));
  };
}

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

Work verifying(Arguments& arguments) {
  using Key = std::variant<Path, KeyInfo>;
  const nb::object given = arguments.take_object("public_key");
  if (nb::isinstance<nb::bytes>(given)) refuse_type(given, "public_key", "a path or a KeyInfo");
  const bool is_listed = nb::isinstance(given, nb::module_::import_("hashgrove.records").attr("KeyInfo"));
  Key key = is_listed ? Key(from_python<KeyInfo>(given, "public_key"))
                      : Key(from_python<Path>(given, "public_key"));
  const auto call = [](const Key& either, const Bytes& message, const Bytes& signature,
                       const SignatureForm& form) {
    return std::visit([&](const auto& held) { return verify(held, message, signature, form); }, either);
  };
  return calling(call, std::move(key), arguments.take<Bytes>("message"), arguments.take<Bytes>("signature"),
                 arguments.take<SignatureForm>());
}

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
      {"load_passphrase",
       [](Arguments& a) {
         const auto path = a.take<Path>("path");
         // Its name is not shown, since it may be the passphrase itself.
         if (std::error_code unknown; !exists(path, unknown))
           throw InputError("there is no such file for the passphrase", Code::file_unusable);
         return calling(Passphrase::load, path);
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
      {"sign_files",
       [](Arguments& a) { return calling(sign_files, a.take<KeyAccess>(), a.take<SignFilesOptions>()); }},
      {"verify", verifying},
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
    for (const auto group : {signer_operations, batch_operations, key_state_operations, signing_operations,
                             interchange_operations, audit_operations, service_operations})
      all.merge(group());
    return all;
  }();
  Work work = operations.at(operation)(arguments);
  arguments.require_all_taken();
  return work;
}

}  // namespace hashgrove::python
