#include "harness/debian/mirror.h"

#include "harness/debian/host.h"
#include "harness/support/error.h"
#include "harness/support/pattern.h"
#include "harness/support/process.h"

namespace archmatrix {
namespace {

std::string sha256_of(const fs::path& file) {
  const Command sum{.arguments = {"sha256sum", "--", file}, .with_errors = false};
  return words(run_checked(sum, "hash " + file.string()), " \\").at(0);
}

Strings transfer_command(const std::string& from, const fs::path& to) {
  if (!mentions(from, ":/")) {
    return {"cp", "--no-preserve=mode", "--", from, to};
  }
  Strings command{fetching_tool("curl")};
  append(command, words("--fail --silent --show-error --location --globoff --retry 2 "
                        "--connect-timeout 30 --speed-limit 1000 --speed-time 60"));
  // The archive's curl was built for a folder that is not here.
  Environment environment = current_environment();
  if (environment["CURL_CA_BUNDLE"].empty() && environment["SSL_CERT_FILE"].empty()) {
    for (const char* file : {"/etc/ssl/ca-bundle.pem", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/certs/ca-certificates.crt"}) {
      append(command, fs::exists(file) ? Strings{"--cacert", file} : Strings{});
    }
  }
  append(command, {"--output", to, "--url", from});
  return command;
}

}  // namespace

std::string DebianMirror::address() const {
  const std::optional<Strings> parts = Pattern("^([a-z]+://)[^/]*@(.*)").match(address_);
  return parts ? (*parts)[1] + (*parts)[2] : address_;
}

fs::path DebianMirror::copy_of(const std::string& path) const {
  if (path.empty() || path.starts_with('/') || contains(words(path, "/"), "..")) {
    throw Error("the index at {} names the file '{}', which is outside the mirror", address(),
                path);
  }
  return copy_ / path;
}

fs::path DebianMirror::download(const std::string& path,
                                const std::function<void(const fs::path&)>& check) const {
  fs::path file = copy_of(path);
  const fs::path part = file.native() + ".part";
  fs::create_directories(file.parent_path());
  try {
    const ProcessResult ran = run({transfer_command(address_ + "/" + path, part)});
    if (!ran.succeeded()) {
      throw Error("cannot download {}/{} to {}: {}", address(), path, copy_.string(),
                  trim(last_lines(ran.output, 1)));
    }
    check(part);
  } catch (...) {
    fs::remove(part);
    throw;
  }
  fs::rename(part, file);
  return file;
}

fs::path DebianMirror::fetch(const ListedFile& file) const {
  if (fs::path copy = copy_of(file.path); fs::exists(copy) && sha256_of(copy) == file.sha256) {
    return copy;
  }
  return download(file.path, [&](const fs::path& part) {
    if (const uintmax_t size = fs::file_size(part); size < file.size) {
      throw Error("{}/{} is cut short: it has {} of {} bytes", address(), file.path, size,
                  file.size);
    }
    if (sha256_of(part) != file.sha256) {
      throw Error("{}/{} does not have the hash that Debian's index gives", address(), file.path);
    }
  });
}

}  // namespace archmatrix
