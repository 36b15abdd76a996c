// Trains on a file, and scores one row.
//
//   cc score.c $(pkg-config --cflags --libs ftrl) -o score
//   ./score clicks.csv

#include <ftrl.h>
#include <stdio.h>
#include <string.h>

static ftrl_feature Feature(const char* field, const char* name, double value) {
  return (ftrl_feature){field, strlen(field), name, strlen(name), value};
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const char* paths[] = {argv[1], NULL};
  const char* options[] = {"--bucket=price", "--cross=site:device", NULL};
  const ftrl_feature row[] = {Feature("site", "news", 1),
                              Feature("device", "phone", 1),
                              Feature("price", "", 37)};

  ftrl_context* context = ftrl_context_new();
  ftrl_rows* rows = NULL;
  ftrl_model* model = NULL;
  ftrl_scorer* scorer = NULL;
  float probability = 0;
  const int failed = ftrl_rows_from_files(context, paths, &rows) ||
                     ftrl_train(context, rows, options, &model) ||
                     ftrl_scorer_new(context, model, &scorer) ||
                     ftrl_score(context, scorer, row, 3, &probability, NULL);
  if (failed) {
    fprintf(stderr, "%s\n", ftrl_context_message(context));
  } else {
    printf("%.9g\n", probability);
  }

  ftrl_scorer_free(scorer);
  ftrl_model_free(model);
  ftrl_rows_free(rows);
  ftrl_context_free(context);
  return failed;
}
