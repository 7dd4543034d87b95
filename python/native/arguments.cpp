#include "python/native/arguments.hpp"

#include <algorithm>
#include <format>

namespace hashgrove::python {
namespace {

bool is_path(nb::handle given) {
  return nb::isinstance<nb::str>(given) || nb::isinstance<nb::bytes>(given) ||
         nb::hasattr(given, "__fspath__");
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view each) { return name.ends_with(each); });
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
  std::string type = given.is_none() ? "None" : nb::str(given.type().attr("__name__")).c_str();
  // NumPy has a bool and a str of its own.
  if (const std::string module = nb::str(given.type().attr("__module__")).c_str(); module != "builtins")
    type = module + "." + type;
  throw nb::type_error(std::format("{} must be {}, not {}", name, wanted, type).c_str());
}

void read(nb::handle given, const std::string& name, bool& into) {
  if (!nb::isinstance<nb::bool_>(given)) refuse_type(given, name, "True or False");
  into = given.ptr() == Py_True;
}

void read(nb::handle given, const std::string& name, std::string& into) {
  if (!nb::isinstance<nb::str>(given)) refuse_type(given, name, "a str");
  into = utf8_of(given, name);
  if (into.empty() && is_among(name, {"check", "prehash"})) throw InputError(name + " is empty");
}

void read(nb::handle given, const std::string& name, Path& into) {
  if (!is_path(given)) refuse_type(given, name, "a path");
  const nb::object encoded = nb::module_::import_("os").attr("fsencode")(given);
  const std::string_view path = contents_of(encoded);
  // So that an unset variable does not pass for a choice.
  if (path.empty()) throw InputError(name + " is an empty path");
  if (path.find('\0') != std::string_view::npos) throw InputError(name + " is a path with a null character");
  if (path.starts_with("~/"))
    throw InputError(name + " starts with ~, which only a shell expands; use expanduser()");
  // The program may change its working folder meanwhile. These may also be a store URI, a fingerprint, or a
  // token that no message may show.
  std::error_code unknown;
  const bool may_be_no_file = is_among(
      name, {"identity", "identities", "maker", "makers", "signer", ".key", "recipients", "token_file"});
  into = may_be_no_file && !exists(Path(path), unknown) ? Path(path) : absolute(Path(path));
}

void read(nb::handle given, const std::string& name, Bytes& into) {
  const nb::object view = nb::steal(PyMemoryView_FromObject(given.ptr()));
  PyErr_Clear();
  // NumPy's texts and numbers have buffers too, which hold anything but the bytes that were meant.
  if (!view.is_valid() || nb::isinstance<nb::str>(given) || nb::cast<int>(view.attr("itemsize")) != 1 ||
      nb::cast<int>(view.attr("ndim")) != 1)
    refuse_type(given, name, "bytes");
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
  if (PyAnySet_Check(given.ptr())) refuse_type(given, name, "a list, which has an order");
  // A mapping or a table would give only its keys, or the names of its columns.
  const bool is_table =
      nb::isinstance<nb::dict>(given) || !nb::getattr(given, "ndim", nb::int_(1)).equal(nb::int_(1));
  const bool is_iterable = nb::hasattr(given, "__iter__") || PySequence_Check(given.ptr()) == 1;
  if (is_path(given) || is_table || !is_iterable) refuse_type(given, name, "a list");
  std::uint64_t count = 0;
  for (const nb::handle item : given) {
    if (++count > limits::keys_in_batch)
      throw InputError(std::format("{} has too many items; the limit is {}", name, limits::keys_in_batch));
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    visit(item);
  }
  // A pattern that matches no file must not turn a check off, or leave an owner out.
  if (count == 0 && is_among(name, {"ids", "makers", "recipients", "required"}))
    throw InputError(name + " is an empty list; give None if there are to be none");
}

void Arguments::require_all_taken() const {
  if (left_.empty()) return;
  throw nb::type_error(
      std::format("{}() got an unexpected keyword argument {}", operation_, nb::repr(left_.keys()[0]).c_str())
          .c_str());
}

}  // namespace hashgrove::python
