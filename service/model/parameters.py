"""Every number that shapes the model, with its meaning and how it was chosen.

The basis is `physics` for what follows from the instrument or the air, `fitted` for a round value
that did best on the networks in the manual, and `judged` for one that no trial could settle.
The manual's table is made from the lines below.
"""

# Weather
CROSSED_C = 5.0  # judged: a minimum read next morning can pass the maximum by this much
CROSSED_PCT = 10.0  # judged: the same for humidity
TWILIGHT = 2.0  # physics: sunshine (h) or radiation (MJ/m²) may pass the sky's limit by this
RH_RANGE_PCT = 35.0  # judged: highest humidity less lowest, where only the lowest is given
RH_MIN_SHARE = 0.55  # judged: lowest humidity over highest, where only the highest is given
WEATHER_PRIOR_DAYS = 10.0  # judged: typical weather counts as this many of the station's days
WEATHER_MEMORY_DAYS = 1500.0  # fitted: the days that the weather's means and covariance follow
RIDGE = 0.003  # judged: added to each channel's variance, so that a repeated one is harmless
EXTRA_WARM_UP_DAYS = 10.0  # judged: values of an `x_` channel before it is used
EXTRA_CLIP_SD = 5.0  # judged: an `x_` value counts as no further than this from its mean
EXTRA_WILD_SD = 20.0  # judged: one further than this is a code, and is left out

# Sensors
DOUBT_EVIDENCE = 6.0  # fitted: log odds of a stuck sensor at which estimates stop using it
FAULT_EVIDENCE = 20.0  # judged: log odds at which it is reported as stuck or repeating
FAULT_REPEATS = 6.0  # judged: the fewest repeats in such a report
DAY_EVIDENCE = 4.0  # judged: the most that one day's disagreement with other channels adds
CALM_EVIDENCE = 1.0  # judged: what each further day of exactly no wind adds
SEIZED_SHARE = 0.05  # judged: wind below this share of the usual counts as none at all
FOG_EVIDENCE = 0.4  # judged: what each further day of saturation or of no sun adds
REPEAT_CHANCE = 0.3  # judged: that a repeated value comes again, until the station shows otherwise
REPEAT_RATE = 0.02  # judged: how quickly that chance is learned
ODD_SD = 3.5  # judged: a value further than this from what other channels imply counts as odd
WILD_SD = 10.0  # judged: one as far as this, or as much in a run of odd ones, is left out
SENSOR_WARM_UP_DAYS = 30.0  # judged: a sensor's days before it can be found at odds
NEW_SENSOR_DAYS = 365.0  # judged: the days over which a new sensor's own mean is phased in
WIND_LOG_SD = 0.45  # judged: the spread of the logarithm of daily wind, for telling a wind run
WIND_RUN_MEMORY_DAYS = 30.0  # judged: the days that the usual wind is taken over

# The estimate
PAN_COEFFICIENT = 0.8  # physics: where learning starts, as PenPan runs high for screened pans
HEAVY_RAIN_MM = 50.0  # judged: more rain than this adds splash and overflow, but no more signal
MOST_MM = 40.0  # physics: no estimate is higher, as no weather evaporates more in a day
FLOOR_MM = 1.0  # fitted: added to evaporation before a level is taken relative to it
LEVEL_DAYS = (5.0, 45.0, 300.0)  # fitted: how long the fast, middle and slow levels last
LEVEL_SD = (0.05, 0.02, 0.035)  # fitted: their sizes, until the station shows otherwise
LEVEL_RATE = 0.004  # fitted: how quickly those sizes are learned
LEVEL_RANGE = 30.0  # judged: how many times larger or smaller their variances may become
COEFFICIENT_DRIFT = 5e-5  # fitted: the share of its prior variance that a coefficient gains daily
YESTERDAY_SD = 0.1  # judged: prior of the share of yesterday's error that comes again
EXTRA_SD = 0.3  # judged: prior of the coefficient of an `x_` channel, in mm
RULE_VARIANCE_SHARE = 0.2  # fitted: a rule's prior variance, over that of the shared coefficient
RULE_FORGETTING = 0.9988  # fitted: what a rule keeps of its past each time it learns
HUBER_SD = 2.5  # fitted: an error beyond this teaches as if it were this large
LEAST_SD = (0.1, 0.3)  # judged: the least error that learning assumes, as a share and in mm
CALIBRATED_READINGS = 30  # judged: readings of known length before a station is calibrated
RETIRED_DAYS = 365  # judged: days unread before estimates are `extrapolated`

# The interval
NOISE_MM2 = 1.0  # fitted: the variance of a reading of 5 mm, until the station shows otherwise
Z_90 = 1.645  # physics: standard deviations on either side that hold nine values in ten
LEAST_NOISE_MM2 = 0.01  # physics: pans are read to 0.1 mm
NOISE_RATE = 0.005  # fitted: how quickly the noise is learned, once the station is mature
RAIN_NOISE = (0.5, 0.2)  # fitted: the noise added by log(1 + rain), today's and yesterday's
UNREST_DAYS = 15.0  # fitted: how long a run of large or small errors is remembered
UNREST_SHARE = 0.3  # fitted: how much of it is expected to go on
EXTRAS_WORTH = 0.15  # fitted: how much the noise grows when every `x_` channel is missing
REACH_RATE = 0.015  # fitted: how quickly the interval's ends follow the errors' quantiles

# Totals
LONGEST_INFERRED_DAYS = 31  # physics: a pan left longer has dried out or been refilled
SHORT_GAP_DAYS = 3  # judged: habits are learned apart for gaps up to this length, and longer
LONGEST_PART_DAYS = 7  # judged: the most days at a gap's end that a reading may be found to cover
TOTAL_ODDS = 0.5  # fitted: of a total against one day, until the observers show a habit
PART_ODDS = 0.015  # fitted: of a total for only the end of a gap
HABIT_KEPT = 0.93  # fitted: what a habit keeps of its past at each gap
SURE = 0.9  # judged: how likely a reading's length must be for the model to learn from it
PENPAN_LOG_SD = (0.17, 0.3, 0.45)  # judged: pan over PenPan, with wind, without it, with no weather
CLEAR_EVIDENCE = 4.0  # judged: log odds that settle whether a pan gives totals or single days
RARE_INTERVAL = 0.2  # judged: a longer interval that makes up less than this share may be lost rows
ANCHOR_READINGS = 10  # judged: readings of known length that settle it too

# Doubtful readings
SUSPECT_SD = 5.0  # judged: a suspect reading is at least this much too high
IMPOSSIBLE = (3.0, 10.0)  # judged: and above so many times its estimate, plus so many mm
DOUBTFUL = (2.0, 5.0)  # judged: the same after heavy rain, or for a total that nobody stated
OVERFLOW_RAIN_MM = 25.0  # physics: rain that may overflow a pan
MOST_READING_MM = 50.0  # physics: more than this a day is a slip or a code, whatever an edit says
UNUSUAL_SD = (3.8, 5.0)  # fitted: a reading this far below or above its estimate is `unusual`
STUCK_REPEATS = 14  # judged: equal readings in a row before a pan is stuck
DOUBTFUL_REPEATS = 4  # judged: equal readings in a row before it stops teaching
STUCK_CHANGE_MM = 3.0  # judged: how much the weather must have changed meanwhile
WHOLE_MM_READINGS = 30  # judged: changes without a fraction that show a pan read to whole mm
DAY_OFF_WEEKS = 2.5  # judged: unlikely zeros on one weekday that show it to be a day off

# Drift
STEP = 0.2  # judged: the change in the pan's level that is tested for
ALARM_EVIDENCE = 4.5  # fitted: the log-likelihood ratio that raises an alarm
ONSETS = 16  # judged: the recent days on which a step is tested for
ONSET_READINGS = 6  # judged: the readings between them
DRIFT_CLIP_SD = 2.0  # fitted: errors are clipped here, so that one bad day raises nothing
WARM_UP_READINGS = 180  # judged: readings before the first alarm
ALARM_DAYS = 30  # judged: how long an alarm stands
SHIFT_SD = 0.3  # judged: prior of the size of a step, and of the change at a service
SHIFT_DRIFT_SD = 0.007  # fitted: how far a shifted or serviced pan's level may move in a day
SAME_LEVEL = 0.06  # judged: a shifted pan has recovered once it is this near its old level
FAULT_DAYS = 180.0  # judged: the longest that an unread pan's fault is expected to go on
SETTLING_READINGS = 45  # judged: readings after a service that show the new level
RAMP = 0.18  # judged: the slow change that raises an alarm
RAMP_SD = 3.0  # judged: or so many standard deviations of the slow level, if that is more
RAMP_READINGS = 250.0  # judged: the readings over which it is averaged
REFERENCE_READINGS = 730  # judged: readings before the model that it is measured against is fixed
LONGEST_SPELL_DAYS = 730  # judged: a level that lasts longer is the pan's new normal
