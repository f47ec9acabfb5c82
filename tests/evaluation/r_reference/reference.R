# Reference values for xaudit's statistics, on data generated here.
#
# A value comes from an R package wherever one computes it. Functions marked "Base R" follow the
# published formula step by step, and share nothing with xaudit's code.

packages <- c("coin", "epiR", "Hmisc", "jsonlite", "ModelMetrics", "pROC", "rms", "sandwich")
models <- c("sharp", "coarse", "bold")
pairs <- combn(models, 2, simplify = FALSE)
names(pairs) <- sapply(pairs, paste, collapse = "-")
z <- qnorm(0.975)

by_model <- function(compute) sapply(models, compute, simplify = FALSE)
by_pair <- function(compute) lapply(pairs, function(pair) compute(pair[1], pair[2]))


# The data ---------------------------------------------------------------------------------------

# Values are computed from the file as it was written, so that both sides read the same digits.
saved <- function(table, file) {
  write.csv(table, file, row.names = FALSE, quote = FALSE)
  read.csv(file)
}

# `sharp` is near the true risks, `coarse` has many ties, and `bold` is too extreme and too high.
scored <- function(log_odds) {
  noisy <- function(sd) log_odds + rnorm(length(log_odds), sd = sd)
  data.frame(
    sharp = round(plogis(noisy(0.3)), 4),
    coarse = pmin(pmax(round(plogis(noisy(1.2)), 1), 0.05), 0.95),
    bold = pmin(pmax(round(plogis(0.6 + 1.7 * noisy(0.8)), 4), 0.0001), 0.9999)
  )
}

set.seed(20)
log_odds <- rnorm(240, mean = -0.6, sd = 1.4)
independent <- saved(
  data.frame(
    label = rbinom(240, 1, plogis(log_odds)),
    site = sample(c("north", "south"), 240, replace = TRUE, prob = c(0.7, 0.3)),
    fold = sample(rep(0:7, 30)),
    scored(log_odds)
  ),
  "independent.csv"
)

# One to five cases a subject. They share part of their risk, and their labels can differ.
subject <- rep(0:69, sample(1:5, 70, replace = TRUE))
log_odds <- rnorm(70, mean = -0.3, sd = 1.3)[subject + 1] + rnorm(length(subject), sd = 0.5)
unseen <- rnorm(70, sd = 1.5)[subject + 1]
clustered <- saved(
  data.frame(subject, label = rbinom(length(subject), 1, plogis(log_odds + unseen)), scored(log_odds)),
  "clustered.csv"
)

# Probabilities in twentieths, so that scores tie within and between the classes.
classes <- c("healthy", "mild", "severe")
truth <- prop.table(matrix(rgamma(3 * 150, shape = c(1.2, 0.9, 0.6)), ncol = 3, byrow = TRUE), 1)
twentieths <- t(apply(truth, 1, function(risks) 1 + rmultinom(1, 17, risks)))
colnames(twentieths) <- classes
three_classes <- saved(
  data.frame(label = apply(truth, 1, function(risks) sample(classes, 1, prob = risks)), twentieths / 20),
  "three_classes.csv"
)


# AUROC ------------------------------------------------------------------------------------------

roc_of <- function(label, score) pROC::roc(label, score, levels = c(0, 1), direction = "<")

# Base R: the delta method on the logit scale (Pepe 2003, section 5.2).
logit_interval <- function(area, variance) {
  plogis(qlogis(area) + c(-z, z) * sqrt(variance) / (area * (1 - area)))
}

delong <- function(label, score) {
  curve <- roc_of(label, score)
  area <- as.numeric(pROC::auc(curve))
  variance <- pROC::var(curve, method = "delong")
  list(value = area, variance = variance, interval = logit_interval(area, variance))
}

paired_delong <- function(first, second) {
  curves <- lapply(independent[c(first, second)], roc_of, label = independent$label)
  test <- pROC::roc.test(curves[[1]], curves[[2]], method = "delong", paired = TRUE)
  list(value = test$estimate[[1]] - test$estimate[[2]], interval = c(test$conf.int), p = test$p.value)
}

unpaired_delong <- function(model) {
  curves <- lapply(split(independent, independent$site), function(site) roc_of(site$label, site[[model]]))
  test <- pROC::roc.test(curves$north, curves$south, method = "delong", paired = FALSE)
  list(t = test$statistic[[1]], dof = test$parameter[[1]], p = test$p.value)
}

# Base R: Obuchowski (1997), Biometrics 53:567, in its notation and from every pair of cases.
obuchowski_terms <- function(model) {
  ill <- clustered$label == 1
  cluster <- factor(clustered$subject)
  psi <- outer(clustered[ill, model], clustered[!ill, model], function(x, y) (x > y) + (x == y) / 2)
  theta <- mean(psi)
  m <- c(table(cluster[ill]))
  n <- c(table(cluster[!ill]))
  V10 <- tapply(rowMeans(psi), cluster[ill], sum, default = 0)
  V01 <- tapply(colMeans(psi), cluster[!ill], sum, default = 0)
  list(theta = theta, m = m, n = n, d10 = V10 - m * theta, d01 = V01 - n * theta)
}

obuchowski_covariance <- function(a, b) {
  M <- sum(a$m)
  N <- sum(a$n)
  I <- length(a$m)
  I10 <- sum(a$m > 0)
  I01 <- sum(a$n > 0)
  S10 <- I10 / ((I10 - 1) * M) * sum(a$d10 * b$d10)
  S01 <- I01 / ((I01 - 1) * N) * sum(a$d01 * b$d01)
  S11_ab <- I / (I - 1) * sum(a$d10 * b$d01)
  S11_ba <- I / (I - 1) * sum(b$d10 * a$d01)
  S10 / M + S01 / N + (S11_ab + S11_ba) / (M * N)
}

obuchowski <- function(model) {
  terms <- obuchowski_terms(model)
  variance <- obuchowski_covariance(terms, terms)
  list(value = terms$theta, variance = variance, interval = logit_interval(terms$theta, variance))
}

paired_obuchowski <- function(first, second) {
  a <- obuchowski_terms(first)
  b <- obuchowski_terms(second)
  gap <- a$theta - b$theta
  se <- sqrt(obuchowski_covariance(a, a) + obuchowski_covariance(b, b) - 2 * obuchowski_covariance(a, b))
  list(value = gap, interval = gap + c(-z, z) * se, p = 2 * pnorm(-abs(gap) / se))
}

several_classes <- function() {
  label <- factor(three_classes$label, classes)
  scores <- as.matrix(three_classes[classes])
  outcomes <- outer(label, classes, "==")
  list(
    hand_till = as.numeric(pROC::multiclass.roc(label, scores)$auc),
    one_against_rest = sapply(classes, function(k) delong(1 * (label == k), scores[, k]), simplify = FALSE),
    brier = mean(rowSums((scores - outcomes)^2)),  # Base R: Brier (1950)
    log_loss = ModelMetrics::mlogLoss(label, scores)
  )
}


# Decisions at a threshold of 0.5 ------------------------------------------------------------------

# For exactly one event or one non-event, Hmisc departs from Wilson's formula: avoid those counts.
wilson <- function(events, trials) {
  limits <- Hmisc::binconf(events, trials, method = "wilson")
  list(events = events, trials = trials, interval = unname(limits[2:3]))
}

# Base R: MOVER-R, Donner and Zou (2012), Statistical Methods in Medical Research 21:347.
mover_ratio <- function(top, bottom) {
  product <- top$value * bottom$value
  top_terms <- top$interval * (2 * top$value - top$interval)
  bottom_terms <- rev(bottom$interval * (2 * bottom$value - bottom$interval))
  (product + c(-1, 1) * sqrt(product^2 - top_terms * bottom_terms)) / bottom_terms
}

decisions <- function(model) {
  called <- factor(independent[[model]] >= 0.5, c(TRUE, FALSE))
  counts <- table(called, factor(independent$label, c(1, 0)))
  detail <- epiR::epi.tests(counts, method = "wilson")$detail
  row <- function(statistic) {
    cells <- detail[detail$statistic == statistic, ]
    list(value = cells$est, interval = c(cells$lower, cells$upper))
  }
  list(
    accuracy = row("diag.ac"),
    recall = row("se"),
    specificity = row("sp"),
    false_positive_rate = row("p.tpdn"),
    precision = row("pv.pos"),
    negative_predictive_value = row("pv.neg"),
    selection_rate = row("ap"),
    positive_likelihood_ratio = list(
      value = row("lr.pos")$value,
      interval = mover_ratio(row("se"), row("p.tpdn"))
    ),
    negative_likelihood_ratio = list(
      value = row("lr.neg")$value,
      interval = mover_ratio(row("p.tndp"), row("sp"))
    )
  )
}

# Base R: Vickers and Elkin (2006), Medical Decision Making 26:565.
net_benefit <- function(model) {
  ill <- independent$label == 1
  benefit <- function(treated, threshold) {
    mean(treated & ill) - mean(treated & !ill) * threshold / (1 - threshold)
  }
  lapply(c(0.1, 0.3, 0.5, 0.8), function(threshold) {
    list(
      threshold = threshold,
      value = benefit(independent[[model]] >= threshold, threshold),
      treat_all = benefit(TRUE, threshold)
    )
  })
}

is_right <- function(table, model) (table[[model]] >= 0.5) == (table$label == 1)

exact_mcnemar <- function(first, second) {
  only_first <- sum(is_right(independent, first) & !is_right(independent, second))
  only_second <- sum(is_right(independent, second) & !is_right(independent, first))
  list(
    value = (only_first - only_second) / nrow(independent),
    p = binom.test(only_first, only_first + only_second)$p.value
  )
}

# Cochran's Q is the test of symmetry among each subject's numbers of right answers. For two models
# and several cases a subject, it is the clustered McNemar test.
cochran_q <- function(table, subject, compared) {
  right <- sapply(compared, function(model) tapply(is_right(table, model), subject, sum))
  long <- data.frame(right = c(right), model = factor(col(right)), subject = factor(row(right)))
  test <- coin::symmetry_test(right ~ model | subject, data = long, teststat = "quadratic")
  list(value = coin::statistic(test), p = as.numeric(coin::pvalue(test)))
}


# Calibration --------------------------------------------------------------------------------------

# glm takes its covariance from the step before the last, so it is started again at the maximum.
logistic <- function(formula) glm(formula, binomial, start = coef(glm(formula, binomial)))

# Wald errors; or with subjects, cluster-robust ones, and t on the subjects of the rarer outcome.
last_coefficient <- function(fit, ideal, subject = NULL) {
  covariance <- vcov(fit)
  dof <- Inf
  if (!is.null(subject)) {
    covariance <- sandwich::vcovCL(fit, cluster = subject, type = "HC0", cadjust = TRUE)
    dof <- min(tapply(subject, fit$y, function(ids) length(unique(ids)))) - 1
  }
  last <- length(coef(fit))
  value <- coef(fit)[[last]]
  se <- sqrt(covariance[last, last])
  list(value = value, interval = value + qt(c(0.025, 0.975), dof) * se, p = 2 * pt(-abs(value - ideal) / se, dof))
}

recalibration <- function(table, model) {
  label <- table$label
  log_odds <- qlogis(table[[model]])
  slope <- logistic(label ~ log_odds)
  intercept <- logistic(label ~ offset(log_odds))
  list(
    calibration_slope = last_coefficient(slope, ideal = 1, table$subject),
    calibration_in_the_large = last_coefficient(intercept, ideal = 0, table$subject)
  )
}

scoring_rules <- function(model) {
  validation <- rms::val.prob(independent[[model]], independent$label, pl = FALSE)
  list(
    brier = list(value = validation[["Brier"]]),
    log_loss = list(value = ModelMetrics::logLoss(independent$label, independent[[model]])),
    spiegelhalter_z = list(value = validation[["S:z"]], p = validation[["S:p"]])
  )
}


# Tests over folds ---------------------------------------------------------------------------------

fold_areas <- by_model(function(model) {
  unname(sapply(split(independent, independent$fold), function(fold) delong(fold$label, fold[[model]])$value))
})
test_to_train <- 1 / 7

# Base R: Nadeau and Bengio (2003), Machine Learning 52:239.
corrected_t <- function(first, second) {
  gaps <- fold_areas[[first]] - fold_areas[[second]]
  dof <- length(gaps) - 1
  se <- sqrt((1 / length(gaps) + test_to_train) * var(gaps))
  list(
    value = mean(gaps),
    interval = mean(gaps) + qt(c(0.025, 0.975), dof) * se,
    p = 2 * pt(-abs(mean(gaps)) / se, dof)
  )
}

# R reports the sum of the positive ranks, and xaudit the smaller of the two sums.
wilcoxon <- function(first, second) {
  gaps <- round(fold_areas[[first]] - fold_areas[[second]], 12)
  stopifnot(all(gaps != 0), !anyDuplicated(abs(gaps)))  # or else there is no exact test
  test <- wilcox.test(gaps, exact = TRUE)
  list(value = min(test$statistic, sum(seq_along(gaps)) - test$statistic), p = test$p.value)
}

friedman <- function() {
  test <- friedman.test(do.call(cbind, fold_areas))
  list(value = test$statistic[[1]], p = test$p.value)
}


# The values ---------------------------------------------------------------------------------------

with_holm <- function(family) {
  adjusted <- p.adjust(sapply(family, function(test) test$p), "holm")
  Map(function(test, p) c(test, p_adjusted = p), family, adjusted)
}

raw_p <- c(0.04, 0.001, 0.6, 0.012, 0.012, 0.3, 0.7, 0.011)

values <- list(
  versions = c(
    list(R = as.character(getRversion())),
    sapply(packages, function(name) as.character(packageVersion(name)), simplify = FALSE)
  ),
  independent = list(
    delong = by_model(function(model) delong(independent$label, independent[[model]])),
    paired_delong = with_holm(by_pair(paired_delong)),
    unpaired_delong = by_model(unpaired_delong),
    decisions = by_model(decisions),
    net_benefit = by_model(net_benefit),
    mcnemar = with_holm(by_pair(exact_mcnemar)),
    cochran_q = cochran_q(independent, seq_len(nrow(independent)), models),
    recalibration = by_model(function(model) recalibration(independent, model)),
    scoring_rules = by_model(scoring_rules)
  ),
  clustered = list(
    obuchowski = by_model(obuchowski),
    paired_obuchowski = with_holm(by_pair(paired_obuchowski)),
    mcnemar = with_holm(by_pair(function(first, second) {
      cochran_q(clustered, clustered$subject, c(first, second))["p"]
    })),
    cochran_q = cochran_q(clustered, clustered$subject, models),
    recalibration = by_model(function(model) recalibration(clustered, model))
  ),
  three_classes = several_classes(),
  folds = list(
    areas = fold_areas,
    test_to_train = test_to_train,
    corrected_t = by_pair(corrected_t),
    wilcoxon = by_pair(wilcoxon),
    friedman = friedman()
  ),
  wilson = Map(wilson, events = c(0, 2, 7, 50, 12, 998), trials = c(10, 5, 20, 100, 12, 1000)),
  holm = list(p = raw_p, p_adjusted = p.adjust(raw_p, "holm"))
)

jsonlite::write_json(values, "values.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
