// The one file inside a zip file.

#ifndef FTRL_IO_FILES_ZIP_FILE_H_
#define FTRL_IO_FILES_ZIP_FILE_H_

#include <memory>
#include <string>

#include "io/files/byte_source.h"

namespace ftrl {

// Folders and hidden files, such as macOS adds, do not count. With any other
// number of files, the first Read gives an error that lists them.
std::unique_ptr<ByteSource> ReadZipFile(const std::string& path);

}  // namespace ftrl

#endif  // FTRL_IO_FILES_ZIP_FILE_H_
