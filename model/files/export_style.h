// The forms that an export may take.

#ifndef FTRL_MODEL_FILES_EXPORT_STYLE_H_
#define FTRL_MODEL_FILES_EXPORT_STYLE_H_

namespace ftrl {

struct ExportStyle {
  bool half = false;
  bool text = false;
};

}  // namespace ftrl

#endif  // FTRL_MODEL_FILES_EXPORT_STYLE_H_
