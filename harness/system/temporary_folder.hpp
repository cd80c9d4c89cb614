#pragma once

// A folder of its own under $TMPDIR, which is deleted with all that it holds.

#include <cstdlib>

#include "harness/system/files.hpp"

namespace opdiff {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "opdiff-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw InputError("cannot make the folder " + name + "; set TMPDIR to one that you can write");
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace opdiff
