# Writes the summaries in this folder, last with caret 7.0.1. random.txt holds what
# benchmarks/claims_errors.py has caret print for its first eight matrices.
suppressMessages(library(caret))

write <- function(file, cells, classes, ...) {
  counts <- matrix(cells, length(classes), dimnames = list(Prediction = classes, Reference = classes))
  capture.output(print(confusionMatrix(as.table(counts), ...)), file = file)
}
two <- c(231L, 27L, 32L, 54L)
write("two_classes.txt", two, c("abnormal", "normal"), mode = "everything")
write("second_is_positive.txt", two, c("0", "1"), positive = "1")
write("own_prevalence.txt", two, c("abnormal", "normal"), prevalence = 0.1)
write("long_names.txt", two, c("Probable Alzheimer's disease at stage 2", "Cognitively normal control"))
write("kappa_near_zero.txt", c(1000L, 1000L, 1001L, 999L), c("a", "b"))
write(
  "five_classes.txt",
  c(500L, 20L, 3L, 0L, 0L, 30L, 300L, 10L, 0L, 0L, 1L, 20L, 100L, 0L, 0L, 0L, 1L, 2L, rep(0L, 7)),
  c("Non Demented", "Very Mild Demented", "Mild Demented", "Moderate Demented", "none"),
  mode = "everything"
)
