"""The numbers that only the final series uses, in the form of `service.model.parameters`."""

# Weather
SEASON_SD = (2.0, 0.5, 0.25, 0.12)  # judged: priors of a channel's mean and of its three harmonics
SWING_C = 0.25  # physics: the year's swing of temperature over land, for each degree of latitude
SEASON_DAY_VARIANCE = 2.0  # judged: how little one day says of the season, as days come in spells
SEASON_MISFIT = 4.0  # fitted: what each year adds to that, times the share of seasons never seen
SEASON_EFFECT = 0.21  # fitted: the share by which evaporation moves with a unit of the weather
PERSISTENCE = 0.5  # judged: of a channel from day to day, until the station shows otherwise
WEATHER_RIDGE = 0.5  # judged: how firmly the typical relations between channels are held
SLOW_WEATHER_DAYS = 60  # fitted: the reach of a channel's slow mean, on either side
SLOW_WEATHER_PRIOR_DAYS = 30.0  # fitted: days of no anomaly that are counted into that mean
WEATHER_DAYS = (0.5, 2.0, 10.0, 90.0)  # judged: the time scales of the weather's effect on a pan
WEATHER_SD = (0.15, 0.15, 0.08, 0.05)  # judged: their sizes, until the station shows otherwise

# The smoother
SCALE_FLOOR_MM = 3.0  # fitted: added to evaporation before a level is taken relative to it
MEAN_LEVEL_SD = 0.2  # fitted: prior of the whole record's level, so that the levels average zero
DRIFT_DAYS = 600.0  # fitted: how long the drift of a coefficient lasts
TOMORROW_SD = (0.08, 0.05, 0.06, 0.1)  # judged: priors of tomorrow's tmax, tmin, rain and PenPan
RULES_SD = 0.5  # judged: prior of the weight of the rules' deviation
FAULT_SD = 1.0  # judged: prior of a known spell's or step's size, as a share of evaporation
PRIOR_SPANS = 1.0  # fitted: a level's usual size counts as this many spans of its length
VARIANCE_CLIP_SD = 4.0  # judged: errors are clipped here before their variance is taken
NOISE_DAYS = 365  # fitted: the reach of the readings that set a day's noise, on either side
NOISE_PRIOR_READINGS = 60.0  # fitted: readings of the station's usual noise that are added to them
SHARP_READINGS = 100.0  # judged: readings before the errors' own quantiles count for half

# What readings cannot show
UNMEASURED_DOUBT = 0.5  # fitted: what missing humidity, or wind, adds to a doubt of 1
PHYSICS_SD = 0.095  # fitted: how far a pan's mean may be from PenPan's, times the doubt squared
UNREAD_SEASON_SD = 0.04  # fitted: of a season in which the pan is never read, times the same
LASTING_SD = 0.028  # fitted: of changes too slow for a record to show their size, times the same
LASTING_NOISE = 0.25  # fitted: what such changes add to the noise's variance, as a share of it
SETTLED_READINGS = (
    100.0  # fitted: readings at which half of the unread season's and lasting errors count
)
LASTING_DAYS = 1500.0  # judged: their time scale

# Donors
DONOR_KM = 250.0  # judged: the furthest that a donor is looked for
CANDIDATES = 16  # judged: the nearest stations that are tried
MOST_DONORS = 8  # fitted: more add little but time
LEAST_CORRELATION = 0.25  # judged: a donor's channel that follows the station's less is no reason
LEAST_Z = 4.5  # judged: nor is one whose correlation is fewer standard errors than this from zero
LEAST_GAIN = 0.005  # fitted: the share of a channel's variance that a further donor must explain
DONOR_PRIOR_DAYS = 20.0  # fitted: days on which the station is taken to follow its donors' mean
DONOR_SLOPE = 0.7  # judged: by this slope
DONOR_CLIP = 5.0  # judged: a donor counts as within this many mean deviations of the donors' median
DONOR_PAN_DAYS = 30  # fitted: a donor's pan is taken against its own mean over this reach
MISSED_PRIOR_DAYS = 300.0  # fitted: days before what the donors' terms miss is half believed
DONOR_TERM_SD = (0.3, 1.0, 0.5)  # judged: priors of the donors' weather, pans and median level

# Spells and steps
SPELL_EVIDENCE = 8.5  # fitted: the log-likelihood that a spell or step must add
OFFSET_EVIDENCE = 2.0  # fitted: how much more it takes to call a fault an offset than a ratio
STEP_EVIDENCE = 1.0  # judged: how much a step is favoured, as it has one edge to choose and not two
LEAST_SHIFT = 0.1  # fitted: a smaller change of level is left as wander
LEAST_SPELL_WEEKS = 3  # judged: with a reading; anything shorter is left to the check of readings
SPELL_CLIP_SD = 3.5  # fitted: a day's error counts as no more than this in the search
OFFSET_MM = 5.0  # judged: the offset that counts as a fault of size 1
SENSOR_SHARE = 0.5  # judged: of a change, what one sensor must explain to take the blame
