#include "cli/progress_bar.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/text_table.h"
#include "core/text.h"

namespace wherry::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_) std::ignore = std::fputs(kClearLine, stderr);
}

void ProgressBar::update(const Progress& progress) {
  constexpr int kBarWidth = 20;
  const auto now = Clock::now();
  if (std::exchange(last_rows_, progress.rows) > progress.rows) pass_start_ = now;
  const double seconds = std::chrono::duration<double>(now - pass_start_).count();
  if (now - last_drawn_ < std::chrono::milliseconds(100) || seconds == 0 || progress.bytes == 0)
    return;
  last_drawn_ = now;

  const auto bytes = static_cast<double>(progress.bytes);
  std::string line =
      fmt::format("{}  {}/s", counted(progress.rows, "row"), human_bytes(bytes / seconds));
  if (progress.total_bytes > 0) {
    const double done = std::min(1.0, bytes / static_cast<double>(progress.total_bytes));
    const auto left = static_cast<std::int64_t>(std::ceil(seconds * (1 - done) / done));
    line = fmt::format("[{:<{}}] {:3.0f}%  {}  {}:{:02} left",
                       std::string(static_cast<std::size_t>(done * kBarWidth), '#'), kBarWidth,
                       done * 100, line, left / 60, left % 60);
  }
  if (progress.surveying) line.insert(0, "types ");
  std::ignore = std::fputs((kClearLine + line.substr(0, terminal_width() - 1)).c_str(), stderr);
  drawn_ = true;
}

}  // namespace wherry::cli
