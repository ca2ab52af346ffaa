#include "values/json_text.h"

#include "values/json_walk.h"

namespace wherry {

bool is_json(std::string_view text) {
  thread_local JsonWalker walker;
  text = trim_white_space(text);
  if (text.empty()) return false;
  std::string padded(text);
  padded.append(kSlack, ' ');
  try {
    walker.walk({padded.data(), text.size()}, [&](const auto& first) { walker.pass_over(first); });
  } catch (const BadJson&) {
    return false;
  }
  return true;
}

std::string_view append_compact_json(std::string_view text, Bytes& out) {
  char* const first = out.data() + out.size();
  char* at = first;
  for (std::size_t i = 0; i < text.size();) {
    std::size_t end = i + 1;
    if (text[i] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      at = copy_padded(text.substr(i, ++end - i), at);
    } else if (text[i] == 'N' || text[i] == 'I' || (text[i] == '-' && text.substr(end, 1) == "I")) {
      while (end < text.size() && is_letter(text[end])) ++end;
      *at++ = '"';
      at = copy_padded(text.substr(i, end - i), at);
      *at++ = '"';
    } else if (!is_white_space(text[i])) {
      *at++ = text[i];
    }
    i = end;
  }
  out.end_at(at);
  return {first, at};
}

}  // namespace wherry
