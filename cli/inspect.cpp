#include <google/protobuf/util/time_util.h>

#include "cli/commands.hpp"
#include "cli/shared.hpp"
#include "host/params.hpp"
#include "host/storage/record.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {

Exit run(const InspectOptions& options, Console& console) {
  const v1::KeyRecord record = read_record(options.key);
  JsonFields fields = key_fields(record);
  const ParameterSet set = find_parameter_set(record.params());
  fields.emplace_back("signatures", set.signature_count_in_decimal());
  if (set.stateful()) {
    fields.emplace_back("first_index", std::to_string(record.first_index()));
    fields.emplace_back("end_index", std::to_string(record.end_index()));
  }
  fields.emplace_back("check", record.check());
  fields.emplace_back("backend", record.backend());
  if (!record.check_backend().empty()) fields.emplace_back("check_backend", record.check_backend());
  fields.emplace_back("generator", record.generator());
  fields.emplace_back("create_time", google::protobuf::util::TimeUtil::ToString(record.create_time()));

  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : fields) rows.push_back({name, printable(std::get<std::string>(value))});
  for (const std::string& fingerprint : record.recipients())
    rows.push_back({"recipient", printable(fingerprint)});
  rows.push_back({"format", std::to_string(record.format())});
  fields.emplace_back("recipients",
                      std::vector<std::string>(record.recipients().begin(), record.recipients().end()));
  fields.emplace_back("format", record.format());
  console.result(fields, table(rows));
  return Exit::done;
}

}  // namespace hashgrove::cli
