#include <fcntl.h>
#include <netinet/in.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "linkage.h"
#include "scenario.h"

namespace archmatrix::scenario {
namespace {

// The records of one kind in the journal, without their kind and process id.
std::string records_of(const std::string& kind) {
  return output_of_shell("grep '^" + kind + "' journal | cut -f 3-");
}

// Runs a shell command with a journal of its own.
std::string output_with_journal(const std::string& command) {
  require_target();
  return output_of_shell("ARCHMATRIX_JOURNAL=\"$PWD/journal\" exec " + command);
}

}  // namespace

SCENARIO(start_and_crash_are_recorded_despite_env_i) {
  write_file("a\tprogram", read_file(self));
  output_with_journal("env -i ./a?program --role=crash");
  const bool is_lens = contains(read_file(getenv("ARCHMATRIX_PROFILE")), "\nlens=");
  const std::string side = is_emulated_target() || is_lens ? "target" : "host";
  CHECK_TEXT(output_of_shell("grep ^start journal | cut -f 3,4"),
             "host\t/usr/bin/env\n" + side + "\t" + get_current_dir_name() + "/a program\n");
  CHECK_TEXT(records_of("crash"), "SIGSEGV\t1\t0x2000\t" + records_of("stack"));
}

SCENARIO(foreign_program_is_unstartable) {
  std::string program = read_file(self);
  constexpr int kMachineOffset = 18;
  program[kMachineOffset] = program[kMachineOffset + 1] = 0x7e;
  write_file("foreign", program);
  CHECK(contains(output_with_journal("env ./foreign"), "[exit 126]"));
  CHECK(contains(records_of("unstartable"), "/foreign\tbuilt for neither"));
}

SCENARIO(static_program_without_runtime_needs_plain_pages) {
  std::string program = read_file(self);
  for (size_t place = 0; (place = program.find("archmatrix", place)) != std::string::npos;) {
    program[place] = 'A';
  }
  write_file("bare", program);
  output_with_journal("env ./bare --role=arguments");
  CHECK(contains(records_of("start"), "/bare\t"));
  CHECK(contains(records_of("unstartable"), "static program") ==
        (kIsStatic && getpagesize() > 8192));
}

// Takes each name twice, and prints the claims and then the creations that it expects.
ROLE(take_names) {
  const std::string name = "/archmatrix-test-" + std::to_string(getpid());
  const std::string path = "/var/tmp" + name;
  std::string claims;
  for (int round = 0; round < 2; ++round) {
    CHECK(shm_open(name.c_str(), O_RDWR | O_CREAT, 0600) >= 0);
    CHECK(sem_open(name.c_str(), O_CREAT, 0600, 1) != SEM_FAILED);
    CHECK(fopen(path.c_str(), "a") != nullptr && fopen(path.c_str(), "r") != nullptr);
    claims.append("shm\t")
        .append(name)
        .append("\nsem\t")
        .append(name)
        .append("\nfile\t")
        .append(path)
        .append("\n");
  }
  struct stat64 memory = {};
  struct stat64 semaphore = {};
  CHECK(stat64(("/dev/shm" + name).c_str(), &memory) == 0 &&
        stat64(("/dev/shm/sem." + name.substr(1)).c_str(), &semaphore) == 0);
  CHECK(shm_unlink(name.c_str()) == 0 && sem_unlink(name.c_str()) == 0 &&
        unlink(path.c_str()) == 0);
  CHECK(setenv("TMPDIR", path.c_str(), 1) == 0 && creat((path + "/own").c_str(), 0600) == -1);
  const int segment = shmget(IPC_PRIVATE, 1, 0600);
  CHECK(shmctl(segment, IPC_RMID, nullptr) == 0);

  // The kernel chooses the port, which is no claim; asking for it again is one, though refused.
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int first = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(first, generic, size) == 0 && getsockname(first, generic, &size) == 0);
  CHECK(bind(socket(AF_INET, SOCK_STREAM, 0), generic, size) == -1);
  printf("%sport\t%d\n", claims.c_str(), ntohs(address.sin_port));
  printf("shm\t%s\t%#x\nsem\t%s\t%#x\nsysv-shm\t%d\n", name.c_str(),
         static_cast<unsigned>(memory.st_ino), name.c_str(),
         static_cast<unsigned>(semaphore.st_ino), segment);
}

SCENARIO(wildcard_bind_is_narrowed_to_loopback_on_request) {
  require_target();
  CHECK(setenv("ARCHMATRIX_LOOPBACK", "1", 1) == 0);
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(bind(listener, generic, size) == 0 && address.sin_addr.s_addr == htonl(INADDR_ANY));
  CHECK(getsockname(listener, generic, &size) == 0);
  CHECK(address.sin_addr.s_addr == htonl(INADDR_LOOPBACK));
}

SCENARIO(names_are_claimed_and_created_once) {
  const std::string expected = output_with_journal("\"$SELF\" --role=take_names");
  CHECK_TEXT(records_of("claim") + records_of("created"), expected);
}

}  // namespace archmatrix::scenario
