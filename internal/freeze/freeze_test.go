package freeze

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func recurring(t testing.TB, schedule, duration, zone string) (r Recurring) {
	t.Helper()
	var errs [3]error
	r.Schedule, errs[0] = ParseSchedule(schedule)
	r.Duration, errs[1] = ParseDuration(duration)
	r.Zone, errs[2] = ParseZone(zone)
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheWeekendEndsOnMondayMorningAllYear(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", ""} {
		weekend := recurring(t, "0 18 * * FRI", "62h", zone)
		for week := range 53 {
			friday := time.Date(2027, 1, 1+7*week, 18, 0, 0, 0, weekend.Zone)
			monday := time.Date(2027, 1, 4+7*week, 8, 0, 0, 0, weekend.Zone)
			for _, now := range []time.Time{friday, friday.Add(33 * time.Hour), monday.Add(-time.Nanosecond)} {
				if got := weekend.End(now.UTC()); !got.Equal(monday) {
					t.Errorf("at %s it ends at %s, want %s", now, got, monday)
				}
			}
			for _, now := range []time.Time{friday.Add(-time.Nanosecond), monday} {
				if got := weekend.End(now.UTC()); !got.IsZero() {
					t.Errorf("at %s it is in force until %s", now, got)
				}
			}
		}
	}
}

// frozenSpans lists when a freeze is in force in the first 12 hours of a day, minute by minute.
func frozenSpans(r Recurring, midnight time.Time) string {
	const layout = "15:04-0700"
	var edges []string
	wasFrozen := false
	for now := midnight; now.Before(midnight.Add(12 * time.Hour)); now = now.Add(time.Minute) {
		isFrozen := !r.End(now).IsZero()
		if isFrozen != wasFrozen {
			edges = append(edges, now.Format(layout))
		}
		wasFrozen = isFrozen
	}
	return strings.Join(edges, " ")
}

func TestFreezesWhenTheClocksChange(t *testing.T) {
	type day struct{ zone, date string }
	var (
		berlinSpring   = day{"Europe/Berlin", "2027-03-28"}       // 02:00 becomes 03:00.
		berlinAutumn   = day{"Europe/Berlin", "2027-10-31"}       // 03:00 becomes 02:00.
		newYorkSpring  = day{"America/New_York", "2027-03-14"}    // 02:00 becomes 03:00.
		newYorkAutumn  = day{"America/New_York", "2027-11-07"}    // 02:00 becomes 01:00.
		lordHoweSpring = day{"Australia/Lord_Howe", "2027-10-03"} // 02:00 becomes 02:30.
		lordHoweAutumn = day{"Australia/Lord_Howe", "2027-04-04"} // 02:00 becomes 01:30.
	)
	for name, c := range map[string]struct {
		day
		schedule, duration string
		// want has each time at which it begins or ends.
		want string
	}{
		"across the skipped hour":       {berlinSpring, "0 1 * * *", "4h", "01:00+0100 05:00+0200"},
		"across the repeated hour":      {berlinAutumn, "0 1 * * *", "4h", "01:00+0200 05:00+0100"},
		"a start in the skipped hour":   {berlinSpring, "30 2 * * *", "2h", "03:30+0200 05:30+0200"},
		"the same, in the west":         {newYorkSpring, "30 2 * * *", "2h", "03:30-0400 05:30-0400"},
		"an end in the skipped hour":    {berlinSpring, "30 1 * * *", "1h", "01:30+0100 03:30+0200"},
		"such an end in the west":       {newYorkSpring, "30 1 * * *", "1h", "01:30-0500 03:30-0400"},
		"a start in the repeated hour":  {berlinAutumn, "30 2 * * *", "2h", "02:30+0200 04:30+0100"},
		"such a start in the west":      {newYorkAutumn, "30 1 * * *", "2h", "01:30-0400 03:30-0500"},
		"an end in the repeated hour":   {berlinAutumn, "30 1 * * *", "1h", "01:30+0200 02:30+0100"},
		"that end in the west":          {newYorkAutumn, "30 0 * * *", "1h", "00:30-0400 01:30-0500"},
		"all in the repeated hour":      {berlinAutumn, "10 2 * * *", "20m", "02:10+0200 02:30+0100"},
		"all that in the west":          {newYorkAutumn, "10 1 * * *", "20m", "01:10-0400 01:30-0500"},
		"across a skipped half hour":    {lordHoweSpring, "0 1 * * *", "4h", "01:00+1030 05:00+1100"},
		"across a repeated half hour":   {lordHoweAutumn, "0 1 * * *", "4h", "01:00+1100 05:00+1030"},
		"a start in the skipped half":   {lordHoweSpring, "15 2 * * *", "2h", "02:45+1100 04:45+1100"},
		"a start in the repeated half":  {lordHoweAutumn, "45 1 * * *", "2h", "01:45+1100 03:45+1030"},
		"every minute in spring":        {newYorkSpring, "* * * * *", "1m", "00:00-0500"},
		"every minute in autumn":        {newYorkAutumn, "* * * * *", "1m", "00:00-0400"},
		"every minute on Lord Howe":     {lordHoweAutumn, "* * * * *", "1m", "00:00+1100"},
		"a whole day that has 25 hours": {berlinAutumn, "0 6 * * *", "24h", "00:00+0200"},
	} {
		r := recurring(t, c.schedule, c.duration, c.zone)
		midnight, err := time.ParseInLocation(time.DateOnly, c.date, r.Zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := frozenSpans(r, midnight); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhichStartsCount(t *testing.T) {
	// This is a Wednesday.
	now := time.Date(2027, 6, 2, 12, 30, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		schedule, duration string
		// left is 0 if it is not in force.
		left time.Duration
	}{
		"the latest of several":     {"0 * * * *", "3h", 150 * time.Minute},
		"one that begins just now":  {"30 12 * * *", "1s", time.Second},
		"one that has just ended":   {"0 12 * * *", "30m", 0},
		"the day of the month":      {"0 12 2 * MON", "1h", 30 * time.Minute},
		"or the day of the week":    {"0 12 9 * WED", "1h", 30 * time.Minute},
		"neither":                   {"0 12 9 * MON", "1h", 0},
		"the longest":               {"0 13 2 5 *", "744h", 30 * time.Minute},
		"one that waits for a leap": {"0 0 29 2 *", "744h", 0},
	} {
		var want time.Time
		if c.left > 0 {
			want = now.Add(c.left)
		}
		if got := recurring(t, c.schedule, c.duration, "").End(now); !got.Equal(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAFreezeThatBeginsAgainEndsWithItsLastStart(t *testing.T) {
	now := time.Date(2027, 6, 2, 12, 30, 20, 0, time.UTC)
	for schedule, want := range map[string]string{
		"* 9-17 * * MON-FRI": "2027-06-02T18:00:00Z",
		"30 12 * * *":        "2027-06-02T12:31:00Z",
		"* * * * WED,THU":    "2027-06-04T00:00:00Z",
		"0 9 * * *":          "0001-01-01T00:00:00Z",
	} {
		if got := recurring(t, schedule, "1m", "").Thaw(now).Format(time.RFC3339); got != want {
			t.Errorf("%s: got %s, want %s", schedule, got, want)
		}
	}
}

// BenchmarkThaw is what one freeze adds to a reconcile.
func BenchmarkThaw(b *testing.B) {
	now := time.Date(2027, 11, 6, 12, 0, 0, 0, time.UTC)
	for name, r := range map[string]Recurring{
		"Weekend":              recurring(b, "0 18 * * FRI", "62h", "Europe/Berlin"),
		"EveryMinute":          recurring(b, "* * * * *", "30s", "Europe/Berlin"),
		"EveryMinuteForAMonth": recurring(b, "* * * * *", "744h", "Europe/Berlin"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.Thaw(now)
			}
		})
	}
}

func TestTheNextStartIsTheNextMinuteAtWhichAFreezeIsInForce(t *testing.T) {
	// In Berlin, the clocks skip 02:00 to 03:00 on the first of these days, and repeat that hour on the second.
	for _, day := range []string{"2027-03-28", "2027-10-31", "2027-06-01"} {
		for _, schedule := range []string{"30 2 * * *", "10,40 1-3 * * *", "0 18 * * *"} {
			r := recurring(t, schedule, "1m", "Europe/Berlin")
			midnight, _ := time.ParseInLocation(time.DateOnly, day, r.Zone)
			for now := midnight; now.Before(midnight.Add(6 * time.Hour)); now = now.Add(17 * time.Minute) {
				if !r.End(now).IsZero() {
					continue
				}
				want := now
				for r.End(want).IsZero() {
					want = want.Add(time.Minute)
				}
				if got := r.NextStart(now); !got.Equal(want) {
					t.Errorf("%q at %s: got %s, want %s", schedule, now, got, want)
				}
			}
		}
	}
}
