#include "python/native/arguments.hpp"

#include <format>

namespace hashgrove::python {
namespace {

bool is_path(nb::handle given) {
  return nb::isinstance<nb::str>(given) || nb::isinstance<nb::bytes>(given) ||
         nb::hasattr(given, "__fspath__");
}

std::string_view contents_of(nb::handle bytes) {
  const auto held = nb::borrow<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

/// It lasts as long as `text`.
std::string_view utf8_of(nb::handle text, const std::string& name) {
  Py_ssize_t size = 0;
  const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (utf8 != nullptr) return {utf8, static_cast<std::size_t>(size)};
  PyErr_Clear();  // Python's own error would hold the text, which may be a passphrase.
  throw InputError(name + " is not valid Unicode");
}

}  // namespace

void refuse_type(nb::handle given, const std::string& name, const char* wanted) {
  const std::string type = given.is_none() ? "None" : nb::str(given.type().attr("__name__")).c_str();
  throw nb::type_error(std::format("{} must be {}, not {}", name, wanted, type).c_str());
}

void read(nb::handle given, const std::string& name, bool& into) {
  if (!nb::isinstance<nb::bool_>(given)) refuse_type(given, name, "True or False");
  into = given.ptr() == Py_True;
}

void read(nb::handle given, const std::string& name, std::string& into) {
  if (!nb::isinstance<nb::str>(given)) refuse_type(given, name, "a str");
  into = utf8_of(given, name);
}

void read(nb::handle given, const std::string& name, Path& into) {
  if (!is_path(given)) refuse_type(given, name, "a path");
  const nb::object encoded = nb::module_::import_("os").attr("fsencode")(given);
  const std::string_view path = contents_of(encoded);
  // So that an unset variable does not pass for a choice.
  if (path.empty()) throw InputError(name + " is an empty path");
  if (path.find('\0') != std::string_view::npos) throw InputError(name + " is a path with a null character");
  into = path;
}

void read(nb::handle given, const std::string& name, Bytes& into) {
  const nb::object view = nb::steal(PyMemoryView_FromObject(given.ptr()));
  if (!view.is_valid()) {
    PyErr_Clear();
    refuse_type(given, name, "bytes");
  }
  const nb::object bytes = checked(PyBytes_FromObject(given.ptr()));
  into.assign(contents_of(bytes).begin(), contents_of(bytes).end());
}

void read(nb::handle given, const std::string& name, std::chrono::seconds& into) {
  into = std::chrono::seconds(from_python<unsigned>(given, name));
}

void read(nb::handle given, const std::string& name, Shard& into) {
  std::tie(into.index, into.count) = from_python<std::pair<std::uint32_t, std::uint32_t>>(given, name);
}

void read(nb::handle given, const std::string& name, MakerKey& into) {
  if (is_path(given)) {
    read(given, name, into.key);
    return;
  }
  if (!nb::isinstance(given, nb::module_::import_("hashgrove.options").attr("MakerKey")))
    refuse_type(given, name, "a path or a MakerKey");
  Members<MakerKey>::each(into, [&]<class Member>(const char* own, Member& member) {
    member = from_python<Member>(given.attr(own), name + "." + own);
  });
}

void read(nb::handle given, const std::string& name, KeyInfo& into) {
  Members<KeyInfo>::each(into, [&]<class Member>(const char* own, Member& member) {
    member = from_python<Member>(given.attr(own), name + "." + own);
  });
}

std::uint64_t number_from(nb::handle given, const std::string& name, std::uint64_t most) {
  if (nb::isinstance<nb::bool_>(given) || PyIndex_Check(given.ptr()) == 0) refuse_type(given, name, "an int");
  const nb::object number = checked(PyNumber_Index(given.ptr()));
  if (number < nb::int_(0)) throw InputError(name + " is negative");
  if (number > nb::int_(most)) throw InputError(name + " is far too large");
  return nb::cast<std::uint64_t>(number);
}

Passphrase passphrase_from(nb::handle given, const std::string& name) {
  if (nb::isinstance<Passphrase>(given)) return nb::cast<Passphrase>(given);
  if (nb::isinstance<nb::bytes>(given)) return Passphrase(contents_of(given));
  if (!nb::isinstance<nb::str>(given)) refuse_type(given, name, "a str, bytes or a Passphrase");
  return Passphrase(utf8_of(given, name));
}

void for_each_item(nb::handle given, const std::string& name, const std::function<void(nb::handle)>& visit) {
  // A set of texts has another order in each process, and a batch is finished by the same list only.
  if (is_path(given) || PyAnySet_Check(given.ptr()) ||
      !(nb::hasattr(given, "__iter__") || PySequence_Check(given.ptr()) == 1))
    refuse_type(given, name, "a list");
  std::uint64_t count = 0;
  for (const nb::handle item : given) {
    if (++count > limits::keys_in_batch)
      throw InputError(std::format("{} has too many items; the limit is {}", name, limits::keys_in_batch));
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    visit(item);
  }
}

void Arguments::require_all_taken() const {
  if (left_.empty()) return;
  throw nb::type_error(
      std::format("{}() got an unexpected keyword argument {}", operation_, nb::repr(left_.keys()[0]).c_str())
          .c_str());
}

}  // namespace hashgrove::python
