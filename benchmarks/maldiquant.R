# Time MALDIquant's chain on the spectrum in a CSV file. Prints seconds for each run, and the peaks.
suppressMessages(library(MALDIquant))
arguments <- commandArgs(trailingOnly = TRUE)
points <- read.csv(arguments[1], header = FALSE)
n_runs <- as.integer(arguments[2])
clock <- arguments[3]
raw <- createMassSpectrum(points[[1]], points[[2]])

chain <- function() {
  spectrum <- transformIntensity(raw, method = "sqrt")
  spectrum <- suppressWarnings(smoothIntensity(spectrum, method = "SavitzkyGolay", halfWindowSize = 10))
  spectrum <- removeBaseline(spectrum, method = "SNIP", iterations = 100)
  spectrum <- calibrateIntensity(spectrum, method = "TIC")
  detectPeaks(spectrum, method = "MAD", halfWindowSize = 20, SNR = 2)
}
peaks <- chain()
seconds <- min(replicate(3, system.time(for (i in seq_len(n_runs)) chain())[[clock]]))
cat(seconds / n_runs, length(peaks))
