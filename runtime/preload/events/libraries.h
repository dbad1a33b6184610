// Tells the harness what is loaded where, and what could not be loaded. Unless it says otherwise,
// each function is safe in a signal handler.
#pragma once

namespace archmatrix::runtime {

// A `loaded` record for the program and for each library, once in a process.
void record_libraries();

// A `loaded` record for the one that holds this code.
void record_library_at(void* address);

// Where the string functions are. glibc picks each from several variants, which have no symbols.
void record_routines();

// On a lens, whether the file was built with its flags.
bool has_lens_mark(const char* path);
// On a lens, says of each library that is not the system's whether it was.
void record_lens_libraries();

// An `unloaded` record for a failed dlopen that the program never asked about. It calls malloc if
// there is one.
void record_ignored_load_error();

}  // namespace archmatrix::runtime
