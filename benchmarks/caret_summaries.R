# Reads a confusion matrix from each line, row by row with a row for each actual class, and prints
# caret's summary of it. A form feed ends each summary.
suppressMessages(library(caret))

names <- c("CN", "Very Mild Demented", "Mild Demented", "stage 3", "4", "AD")
modes <- c("sens_spec", "prec_recall", "everything")
lines <- readLines(file("stdin"))
for (number in seq_along(lines)) {
  cells <- scan(text = lines[number], what = integer(), quiet = TRUE)
  classes <- names[seq_len(sqrt(length(cells)))]
  counts <- matrix(cells, length(classes), dimnames = list(Prediction = classes, Reference = classes))
  print(confusionMatrix(as.table(counts), mode = modes[number %% 3 + 1]))
  cat("\f")
}
