"""The numbers in `DENFIS` that are not its user's to set.

Those of the self-tuning model were chosen on the tuning streams of `benchmarks/streams.py`, and on
monthly pan evaporation in Australia and Colima. Prior variances are in units of the variance of the
noise, and a slope's is for its input's whole range.
"""

VAGUE = 1e4  # the prior variance of a coefficient of which nothing is known
LOCAL_LEVEL = 3.0  # the prior variance of a rule's level about the shared part
DTHR = 0.1  # where the user gives none

# With fixed settings.
FIXED_MAX_RULES = 32
FIXED_WIDTH = 2.0
FIXED_MARGIN_IN_RANGES = 4.0  # a value further outside those seen is taken for a glitch
FIXED_FORGETTING = 0.97
FIXED_SHARED_SLOPE = 30.0
FIXED_LOCAL_SLOPES = 30.0  # divided among the inputs, so that many do not make the rules noisy
FIXED_SHARED_FORGETTING = 0.999
FIXED_EARLY_SAMPLES = 20.0  # n values understate a range, so it is taken as 1 + this / n times it

# Self-tuning: the linear parts and the rules.
MAX_RULES = 64
WIDTH = 5.0
MARGIN_IN_RANGES = 10.0
FORGETTING = 0.95
AVERAGE_SAMPLES = 200.0  # that a rule's average deviation reaches back over, at most
AVERAGE_LEAD = 3.0  # before then, it reaches back over the rule's life divided by this
MAX_RULE_INPUTS = 64  # later inputs are in the linear parts only
LASTING_SLOPE, LASTING_FORGETTING = 20.0, 0.9995
RECENT_SLOPE, RECENT_FORGETTING = 10.0, 0.9
LOCAL_SLOPES = 3000.0  # divided among the inputs
EVEN_SHARE = 0.1  # of a sample's weight goes equally to the nearest rules, the rest by membership
LOCAL_FORGETTING = 0.98  # of a rule's mean target and mean squared error
HUBER_SD = 2.0  # a larger error is learned as if it were this large

# Self-tuning: the weights of the corrections, in the order of `system.RULES` and the rest.
PRIOR_WEIGHTS = (0.3, 0.3, 0.2, 0.0, 0.0)
PRIOR_WEIGHT_VARIANCES = (0.01, 0.02, 0.005, 0.02, 0.01)
WEIGHT_FORGETTING = 0.995
WEIGHT_LIMITS = (-1.0, 2.0)
WEIGHT_OUTLIER_SD = 5.0  # a larger error counts for less, the larger it is
LEAST_ERROR = 1e-3  # of the target's range, so that exact samples do not fix the weights for good

# Self-tuning: square steps from one sample to the next, in variances of the inputs.
SLOW_SQUARE_STEP = 1.8  # inputs whose usual one is less move slowly; independent samples give 2
NEAR_SQUARE_STEP = 1.0  # within this, the recent past counts in full
MOST_SQUARE_STEP = 8.0  # that one sample adds to the usual one

# Self-tuning: the scale.
SPAN_SD = 3.5  # standard deviations to the unit of distance, which is a uniform input's range
EARLY_SAMPLES = 10.0
FIRST_ZOOM, ZOOM_LIMITS = 1.4, (0.1, 50.0)  # what distances are multiplied by
COVERED_DTHR = 1.5  # a sample within this many Dthr of a centre is covered
ZOOM_IN, ZOOM_OUT = 1.005, 0.98  # on a covered sample or with rules to spare, and on any other

# Self-tuning: relevance.
RELEVANCE_FORGETTING = 0.999
RELEVANCE_EVERY = 16  # samples
RELEVANCE_CLIP_SD = 2.5
CHANCE_EVIDENCE = 4.0  # the square of a t statistic that counts for nothing
LEAST_EVIDENCE = 2.0  # what every input is credited with
AMPLE_EVIDENCE = 200.0  # more counts for less and less, so that one strong bend hides no other
SLOPE_EVIDENCE = 0.02  # what a slope's evidence counts for, beside a bend's
FITTED_SHARE = 0.6  # of a bend that the rules already fit, which still counts as evidence

# The predictive interval.
ERROR_MEMORY = 200.0  # samples
LOCAL_ERROR_PRIOR = 10.0  # samples' worth of the overall error in each rule's own
CALIBRATION_STEP = 0.02
