#pragma once

// A parent worker has loaded its library and runs nothing. It forks a fresh worker whenever opdiff
// asks, which is far quicker than loading the library again.

namespace opdiff {

// serve_forks returns in each forked worker, with that worker's own descriptors in place. The
// parent exits when opdiff hangs up.
void serve_forks();

}  // namespace opdiff
