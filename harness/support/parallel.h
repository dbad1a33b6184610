// Work on several threads. Each function waits for all of it, and passes on the first exception.
#pragma once

#include <functional>

namespace archmatrix {

// With a thread for each index.
void in_parallel(size_t count, const std::function<void(size_t)>& work);
// With no more than that many threads. No new index is begun once one has thrown.
void share_among(size_t threads, size_t count, const std::function<void(size_t)>& work);

}  // namespace archmatrix
