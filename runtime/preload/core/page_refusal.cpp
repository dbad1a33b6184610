#include "runtime/preload/core/page_refusal.h"

#include <stdio.h>
#include <unistd.h>

#include "runtime/preload/core/kernel.h"
#include "runtime/preload/core/text.h"

namespace archmatrix::runtime {

[[gnu::tls_model("initial-exec")]] static thread_local PageRefusal latest_refusal;

void PageRefusal::describe(char (&sentence)[kSentenceSize]) const {
  snprintf(sentence, sizeof(sentence), "%s %#llx is not a multiple of %zu -> EINVAL", subject,
           static_cast<unsigned long long>(value), unit);
}

bool breaks_page_rule(const char* subject, uint64_t value, size_t unit) {
  if ((value & (unit - 1)) == 0) {
    return false;
  }
  latest_refusal = {subject, value, unit};
  if (find_variable(environ, kExplainPagesVariable) != nullptr) {
    char sentence[PageRefusal::kSentenceSize];
    latest_refusal.describe(sentence);
    const size_t length = strlen(sentence);
    sentence[length] = '\n';
    kernel_call(SYS_write, STDERR_FILENO, as_argument(sentence), static_cast<long>(length + 1));
  }
  return true;
}

PageRefusal take_page_refusal() {
  const PageRefusal refusal = latest_refusal;
  latest_refusal = {};
  return refusal;
}

}  // namespace archmatrix::runtime
