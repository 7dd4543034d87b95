// The library's values as Python's. The caller holds the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <concepts>

#include "python/native/members.hpp"

namespace hashgrove::python {

namespace nb = nanobind;

/// Takes over what a function of Python's C interface returned, or throws its error.
inline nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

inline std::string name_of(PassphraseQuestion::Purpose purpose) {
  constexpr std::array names = {"open_identity", "open_keys", "begin_sealing", "go_on_sealing", "open_maker"};
  return names.at(static_cast<std::size_t>(purpose));
}

template <class Value>
nb::object to_python(const Value& value);

inline nb::object to_python(const std::string& text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

inline nb::object to_python(const Bytes& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

/// None if it is empty.
inline nb::object to_python(const Path& path) {
  if (path.empty()) return nb::none();
  return nb::module_::import_("pathlib").attr("Path")(checked(PyUnicode_DecodeFSDefault(path.c_str())));
}

/// As the exception of hashgrove/errors.py that stands for it.
inline nb::object exception_for(const Error& error) {
  const char* kind = "MachineError";
  if (dynamic_cast<const MismatchError*>(&error) != nullptr) kind = "MismatchError";
  if (dynamic_cast<const InputError*>(&error) != nullptr) kind = "InputError";
  if (error.code == Code::wrong_passphrase) kind = "WrongPassphrase";
  return nb::module_::import_("hashgrove.errors")
      .attr(kind)(to_python(std::string(error.what())), to_python(error.code), to_python(error.fields));
}

template <class Value>
nb::object to_python(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value> || std::same_as<Value, Passphrase>) {
    return nb::cast(value);
  } else if constexpr (std::is_enum_v<Value>) {
    using api::name_of, python::name_of;
    return to_python(name_of(value));
  } else if constexpr (is_a<Value, std::optional>) {
    return value ? to_python(*value) : nb::none();
  } else if constexpr (is_a<Value, std::variant>) {
    return std::visit([](const auto& held) { return to_python(held); }, value);
  } else if constexpr (is_a<Value, std::pair>) {
    return nb::make_tuple(to_python(value.first), to_python(value.second));
  } else if constexpr (Listed<Value>) {
    const nb::dict members;
    Members<Value>::each(value,
                         [&](const char* name, const auto& member) { members[name] = to_python(member); });
    return nb::module_::import_("hashgrove.records").attr(Members<Value>::name)(**members);
  } else if constexpr (is_a<typename Value::value_type, std::pair>) {
    nb::dict entries;
    for (const auto& [name, entry] : value) entries[to_python(name)] = to_python(entry);
    return entries;
  } else {
    nb::list items;
    for (const auto& item : value) items.append(to_python(item));
    return items;
  }
}

}  // namespace hashgrove::python
