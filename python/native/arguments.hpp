// Python's values as the library's. Nothing is coerced: the text "no" must not pass for unused=True.
// A value of the wrong type is a TypeError that names the argument. The caller holds the GIL.
#pragma once

#include <limits>

#include "python/native/to_python.hpp"

namespace hashgrove::python {

[[noreturn]] void refuse_type(nb::handle given, const std::string& name, const char* wanted);

void read(nb::handle given, const std::string& name, bool& into);
void read(nb::handle given, const std::string& name, std::string& into);
void read(nb::handle given, const std::string& name, Path& into);
/// A copy, since a buffer that changed while it was being signed could spend one index on two messages.
void read(nb::handle given, const std::string& name, Bytes& into);
void read(nb::handle given, const std::string& name, std::chrono::seconds& into);
void read(nb::handle given, const std::string& name, Shard& into);
void read(nb::handle given, const std::string& name, MakerKey& into);
void read(nb::handle given, const std::string& name, KeyInfo& into);
std::uint64_t number_from(nb::handle given, const std::string& name, std::uint64_t most);
Passphrase passphrase_from(nb::handle given, const std::string& name);
/// Visits each item of a list, or of any other iterable that has an order and is not a text.
void for_each_item(nb::handle given, const std::string& name, const std::function<void(nb::handle)>& visit);

template <class Value>
Value from_python(nb::handle given, const std::string& name) {
  if constexpr (std::same_as<Value, Passphrase>) {
    return passphrase_from(given, name);
  } else if constexpr (is_a<Value, std::optional>) {
    return given.is_none() ? Value() : Value(from_python<typename Value::value_type>(given, name));
  } else if constexpr (requires(Value into) { read(given, name, into); }) {
    Value value{};
    read(given, name, value);
    return value;
  } else if constexpr (std::unsigned_integral<Value>) {
    return static_cast<Value>(number_from(given, name, std::numeric_limits<Value>::max()));
  } else if constexpr (is_a<Value, std::pair>) {
    if (!nb::isinstance<nb::tuple>(given) || nb::len(given) != 2) refuse_type(given, name, "a tuple of two");
    const std::string each = "each of " + name;
    return {from_python<typename Value::first_type>(given[0], each),
            from_python<typename Value::second_type>(given[1], each)};
  } else {
    Value items;
    const std::string each = "each of " + name;
    for_each_item(given, name, [&](nb::handle item) {
      items.push_back(from_python<typename Value::value_type>(item, each));
    });
    return items;
  }
}

/// The keywords of one call. Each is taken once, and any that is left over is an error.
class Arguments {
 public:
  Arguments(std::string operation, nb::dict given)
      : operation_(std::move(operation)), left_(std::move(given)) {}

  /// None if it was not given.
  nb::object take_object(const char* name) { return left_.attr("pop")(name, nb::none()); }

  template <class Value>
  Value take(const char* name) {
    return from_python<Value>(take_object(name), name);
  }

  /// Each member, also of the structs within, is the keyword of its name. None leaves the default, if it has
  /// one.
  template <Listed Options>
  Options take() {
    Options options{};
    Members<Options>::each(options, [this]<class Member>(const char* name, Member& member) {
      if constexpr (Listed<Member>) {
        member = take<Member>();
      } else if constexpr (!is_a<Member, std::function>) {
        const std::string_view own = name;
        const char* keyword = std::same_as<Options, ManifestFile> && own == "file" ? "manifest" : name;
        const nb::object given = take_object(keyword);
        constexpr bool is_needed_path = std::same_as<Member, Path> && !std::same_as<Options, ExportOptions>;
        const bool is_needed = is_needed_path || own == "format" || own == "address" || own == "files" ||
                               (own == "id" && std::same_as<Options, ImportOptions>);
        if (!given.is_none() || is_needed) member = from_python<Member>(given, keyword);
      }
    });
    return options;
  }

  void require_all_taken() const;

 private:
  std::string operation_;
  nb::dict left_;
};

}  // namespace hashgrove::python
