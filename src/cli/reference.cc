#include "cli/arguments.h"
#include "core/job_options.h"

namespace wherry::cli {
namespace {

std::string in_table_cell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  return escaped;
}

std::string rows_for(const OptionList& options, std::string_view prefix) {
  std::string rows;
  for (const Option* option : options) {
    const std::string value = option->value.empty() ? "" : ' ' + in_table_cell(option->value);
    const std::string fallback =
        option->fallback.empty() ? "" : fmt::format("`{}`", option->fallback);
    rows += fmt::format("| `{}{}{}` | {} | {}{} |\n", prefix, option->name, value, fallback,
                        in_table_cell(option->help),
                        option->kind == Option::Kind::list ? " (repeatable)" : "");
  }
  return rows;
}

std::string section(std::string_view title, const std::string& rows) {
  return fmt::format("\n## {}\n\n| Option | Default | Meaning |\n|---|---|---|\n{}", title, rows);
}

}  // namespace

std::string option_reference(const Registry& registry) {
  std::string page =
      "# Options\n\n"
      "`wherry options` prints this page, and `make docs` saves it. `wherry COMMAND --help` adds "
      "the\n"
      "few flags that belong to one command. In sizes, `MB` counts in thousands and `MiB` in "
      "1,024s.\n";
  page += section("The job", rows_for(option::for_copying(), "--"));
  const auto both_sides = [](const OptionGroup& group) {
    return section(group.title, rows_for(group.in, flag_prefix(Side::in)) +
                                    rows_for(group.out, flag_prefix(Side::out)));
  };
  page += both_sides({"Any database", {&option::kTable}, {&option::kTable}});
  for (const auto& connector : registry) {
    for (const OptionGroup& group : connector->options()) page += both_sides(group);
  }
  return page;
}

}  // namespace wherry::cli
