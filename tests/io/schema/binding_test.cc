// The three steps that bind a file, each without a reader or a command.

#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "io/base/text.h"
#include "io/schema/file_binding.h"
#include "io/schema/layout_binder.h"
#include "io/schema/schema_resolver.h"
#include "io/schema/sniffer.h"

namespace ftrl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Runs the first two steps on a first file.
absl::StatusOr<SharedSchema> SchemaOfText(const InputState& input,
                                          const std::string& path,
                                          absl::string_view head) {
  FileShape shape = SniffText(input, path, head).value();
  const FileColumns file = ListColumns(input, shape).value();
  return ResolveSchema(input, shape, file);
}

// Binds a CSV file to the schema of `click,site,w`, in which `w` is the weight.
absl::StatusOr<FileLayout> BindToStored(InputRequest request,
                                        absl::string_view head) {
  InputRequest training;
  training.options.set_weight("w");
  request.stored =
      SchemaOfText(InputState(training), "a.csv", "click,site,w\n").value();
  const InputState input(request);
  FileShape shape = SniffText(input, "b.csv", head).value();
  const FileColumns file = ListColumns(input, shape).value();
  return BindFile(input, shape, file, nullptr);
}

std::vector<Column::Role> RolesOfLayout(const FileLayout& layout) {
  std::vector<Column::Role> roles;
  roles.reserve(layout.columns.size());
  for (const Column& column : layout.columns) roles.push_back(column.role());
  return roles;
}

TEST(SnifferTest, FindsTheDelimiterTheHeaderAndTheFolders) {
  const FileShape shape = SniffText(InputState({}), "logs/day=3/a.csv",
                                    "Click;\"Site name\"\n1;a\n")
                              .value();
  EXPECT_EQ(shape.layout.delimiter, ';');
  EXPECT_EQ(shape.header_bytes, 18);
  EXPECT_THAT(shape.names, ElementsAre("click", ColumnName("Site name")));
  EXPECT_THAT(shape.folders, ElementsAre(Partition{"day", "3"}));
  EXPECT_THAT(shape.notes, ElementsAre(HasSubstr("separated by ';'")));
}

TEST(SnifferTest, KnowsAFormatByItsFirstLine) {
  for (const auto& [line, format] :
       {std::pair("1 |a x y\n", FORMAT_VW),
        {"1 3:0.5 7:1\n", FORMAT_LIBSVM},
        {"{\"y\":1,\"tags\":[\"a\"]}\n", FORMAT_JSONL}})
    EXPECT_EQ(SniffText(InputState({}), "rows", line)->layout.format, format)
        << line;
}

TEST(SnifferTest, AsksForMoreWhileAQuoteIsOpen) {
  EXPECT_TRUE(absl::IsOutOfRange(
      SniffText(InputState({}), "a.csv", "y,\"a\n").status()));
}

TEST(SchemaResolverTest, FlagsGiveRolesAndTheTimeGivesColumns) {
  InputRequest request;
  request.options.add_bucket("p*");
  request.options.set_time("ts");
  const SharedSchema schema =
      SchemaOfText(InputState(request), "a.csv", "ts,price,y,site\n").value();
  EXPECT_EQ(
      DescribeRoles(*schema),
      "label: y; time: ts; bucket: price; category: site, ts.hour, ts.weekday");
}

TEST(SchemaResolverTest, OnlyRequiredLabelsMustBeFound) {
  EXPECT_THAT(SchemaOfText(InputState({}), "a.csv", "a,b\n").status().message(),
              HasSubstr("--label"));
  const InputState packing({.options = {}, .labels = Labels::kOptional});
  EXPECT_EQ(DescribeRoles(*SchemaOfText(packing, "a.csv", "a,b\n").value()),
            "category: a, b");
}

TEST(FileBindingTest, ColumnsAreBoundByNameInAnyOrder) {
  const FileLayout layout = BindToStored({}, "w,site,click\n").value();
  EXPECT_THAT(RolesOfLayout(layout),
              ElementsAre(Column::WEIGHT, Column::CATEGORY, Column::LABEL));
  EXPECT_TRUE(layout.needs_label);
}

TEST(FileBindingTest, ANewColumnIsIgnoredOnlyIfTheSchemaIsFinal) {
  const std::string header = "click,site,w,extra\n";
  EXPECT_THAT(BindToStored({}, header).status().message(), HasSubstr("extra"));
  EXPECT_EQ(BindToStored({.options = {}, .extends_schema = false}, header)
                ->columns[3]
                .role(),
            Column::IGNORED);
}

TEST(FileBindingTest, RowsToScoreNeedOnlyTheFeatures) {
  const InputRequest scoring = {
      .options = {}, .labels = Labels::kUnused, .extends_schema = false};
  EXPECT_THAT(RolesOfLayout(BindToStored(scoring, "click,site,w\n").value()),
              ElementsAre(Column::IGNORED, Column::CATEGORY, Column::IGNORED));
  EXPECT_TRUE(BindToStored(scoring, "site\n").ok());
  EXPECT_THAT(BindToStored(scoring, "click,w\n").status().message(),
              HasSubstr("site is missing"));
}

TEST(LayoutBinderTest, FilesWithTheSameColumnsShareALayout) {
  LayoutBinder binder({});
  size_t header_bytes = 0;
  const SharedLayout first =
      binder.BindText("a.csv", "y,site\n", header_bytes).value();
  EXPECT_EQ(binder.BindText("b.csv", "Y, Site\r\n", header_bytes).value(),
            first);
  EXPECT_EQ(header_bytes, 9);
  EXPECT_NE(binder.BindText("c.csv", "site,y\n", header_bytes).value(), first);
}

}  // namespace
}  // namespace ftrl
